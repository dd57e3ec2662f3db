// What a host program gives the runtime, and what its callbacks get.
#pragma once

#include <algorithm>
#include <cstring>
#include <map>
#include <span>
#include <stdexcept>

#include "dcl/plan/job.hpp"

namespace dcl {

class host_error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// A job between two statements. Elements are counted in memory order. `Value` is the buffer's own
/// scalar type, or for vectors and structs any class of the same size.
class stage {
public:
  static constexpr std::int64_t to_the_end = -1;

  stage() = default;
  stage(const stage&) = delete;
  stage& operator=(const stage&) = delete;
  virtual ~stage() = default;

  [[nodiscard]] virtual number parameter(const std::string& name) const = 0;
  [[nodiscard]] virtual std::vector<std::int64_t> extents(const std::string& buffer) const = 0;

  /// Each rank gives a stretch, which may be empty. Stretches are all the same, or do not overlap.
  /// The values are copied, and no launch is waited for.
  template <typename Values>
  void write(const std::string& buffer, const Values& values, std::int64_t first = 0) {
    const std::span all(values);
    write_bytes(buffer, type_of<typename decltype(all)::value_type>(), std::as_bytes(all), first);
  }

  /// Gives every rank these elements, once the launches so far have ended.
  template <typename Value>
  std::vector<Value> read(const std::string& buffer, std::int64_t first = 0,
                          std::int64_t count = to_the_end) {
    const std::vector<std::byte> bytes = read_bytes(buffer, type_of<Value>(), first, count);
    std::vector<Value> values(bytes.size() / sizeof(Value));
    std::ranges::copy(bytes, std::as_writable_bytes(std::span(values)).begin());
    return values;
  }

  /// Calls `visit(first, std::span<const Value>)` for the stretches that this rank holds. Over all
  /// ranks each element comes once, and nothing crosses the network. `visit` must not use the
  /// stage.
  template <typename Value, typename Visit>
  void read_share(const std::string& buffer, Visit visit) {
    std::vector<Value> values;
    visit_share(buffer, type_of<Value>(),
                [&](std::int64_t first, std::span<const std::byte> bytes) {
                  values.resize(bytes.size() / sizeof(Value));
                  std::memcpy(static_cast<void*>(values.data()), bytes.data(), bytes.size());
                  visit(first, std::span<const Value>(values));
                });
  }

protected:
  struct value_type {
    enum class kind : std::uint8_t { whole, real, other };
    std::size_t bytes = 0;
    kind is = kind::other;
  };
  using share_visitor = std::function<void(std::int64_t, std::span<const std::byte>)>;

  virtual void write_bytes(const std::string& buffer, value_type given,
                           std::span<const std::byte> bytes, std::int64_t first) = 0;
  virtual std::vector<std::byte> read_bytes(const std::string& buffer, value_type wanted,
                                            std::int64_t first, std::int64_t count) = 0;
  virtual void visit_share(const std::string& buffer, value_type wanted,
                           const share_visitor& visit) = 0;

private:
  template <typename Value>
    requires std::is_trivially_copyable_v<Value>
  static value_type type_of() {
    using enum value_type::kind;
    return {sizeof(Value), std::is_integral_v<Value>         ? whole
                           : std::is_floating_point_v<Value> ? real
                                                             : other};
  }
};

using callback = std::function<void(stage&)>;

struct hosted_job {
  compiled_plan plan;
  std::vector<std::string> options{};
  callback at_start{};
  callback at_end{};
  /// By dataset, and by kernel.
  std::map<std::string, callback> on_load{};
  std::map<std::string, callback> after_launch{};
};

/// `communicator` is from MPI_Comm_c2f.
void run_hosted(const hosted_job& job, int communicator);

} // namespace dcl
