// The one device, and the way to the processes behind it.
#pragma once

#include <atomic>

#include "icd/protocol/to_compiler.hpp"
#include "icd/scheduler.hpp"

namespace dcl::icd {

/// It is never destroyed. Any thread may use it.
class cluster {
public:
  /// The first call joins the ranks. Null unless the process runs under `dcl exec`.
  static cluster* if_any();
  /// For calls that have been given one of its objects.
  static cluster& get() { return *if_any(); }

  static cl_platform_id platform();
  static cl_device_id device();

  /// Throws CL_INVALID_VALUE for a name that OpenCL 1.2 does not have.
  [[nodiscard]] info device_info(cl_device_info name) const;
  template <typename Value>
  [[nodiscard]] Value fact(cl_device_info name) const {
    return restored<Value>(welcome_.facts.at(name));
  }
  /// Whether a request for devices of these types finds it.
  [[nodiscard]] bool is_among(cl_device_type types) const;
  [[nodiscard]] bool needs_analyses() const { return welcome_.needs_analyses; }

  template <typename Id>
  Id new_id() {
    return Id{++last_id_};
  }

  /// Empty if the compiler has ended with no answer.
  template <typename Request>
  [[nodiscard]] std::optional<typename Request::answer> compile(Request request) const {
    const protocol::channel compiler(folder_, protocol::socket_name::compiler);
    compiler.send(saved(to_compiler::request(std::move(request))));
    const std::optional<std::string> answer = compiler.receive();
    if (!answer) return std::nullopt;
    return restored<typename Request::answer>(*answer);
  }

  scheduler commands;
  std::atomic<cl_ulong> bytes_allocated = 0;

private:
  explicit cluster(const std::string& folder);

  std::string folder_;
  to_ranks::welcome welcome_;
  std::atomic<std::int64_t> last_id_ = 0;
};

/// Each throws unless it is given the driver's own.
void check_platform(cl_platform_id platform);
void check_device(cl_device_id device);
/// The list may be left out.
void check_devices(cl_uint count, const cl_device_id* devices);

} // namespace dcl::icd
