// Values that any worker can get for itself, without asking another.
#pragma once

#include <cstddef>
#include <span>

#include "runtime/planning/regions/region.hpp"

namespace dcl::regions {

/// A dataset that was loaded, or a fill. It is read only where, and when, a worker needs it.
class value_source {
public:
  value_source() = default;
  value_source(const value_source&) = delete;
  value_source& operator=(const value_source&) = delete;
  virtual ~value_source() = default;

  /// Writes these elements, packed.
  virtual void produce(const region& elements, std::byte* packed) = 0;
  /// No more is wanted for now, so caches can go.
  virtual void rest() {}
  /// The bytes of one element, if all are the same.
  [[nodiscard]] virtual std::span<const std::byte> constant() const { return {}; }
};

class constant_source final : public value_source {
public:
  explicit constant_source(std::vector<std::byte> element) : element_(std::move(element)) {}

  void produce(const region& elements, std::byte* packed) override {
    for (int64_t i = 0; i < elements.count(); ++i)
      packed = std::copy(element_.begin(), element_.end(), packed);
  }
  [[nodiscard]] std::span<const std::byte> constant() const override { return element_; }

private:
  std::vector<std::byte> element_;
};

/// Files and fills pass through the host in portions of about this size.
constexpr int64_t portion_bytes = int64_t{1} << 24;

inline int64_t portion_of(std::size_t element_bytes) {
  return std::max<int64_t>(1, portion_bytes / static_cast<int64_t>(element_bytes));
}

} // namespace dcl::regions
