// The specialiser, which builds a kernel's steady integer arguments into it, where that proves
// faster.
#pragma once

#include "runtime/execution/kernels/kernel_set.hpp"

namespace dcl::kernels {

/// It watches some launches, runs the next few by turns in both forms, and keeps the faster. A
/// launch whose arguments differ from the constants always gets the general form.
class specialiser {
public:
  /// Both outlive it. `general` came from `forms`.
  specialiser(device::device_context& on, kernel_set& forms, device_kernel& general);

  /// `arguments` are as in `invocation`.
  device_kernel& choose(const geometry& sizes, const std::vector<std::byte>& arguments);

private:
  enum class phase : std::uint8_t { watching, trying, kept, dropped };
  struct candidate {
    std::size_t parameter;
    span bytes;
  };

  [[nodiscard]] std::string obstacle() const;
  [[nodiscard]] bool is_as_first(const candidate& one, const std::vector<std::byte>& given) const;
  void build(const geometry& sizes);
  bool takes_turn();
  void conclude(phase reached, const std::string& why);

  device::device_context& device_;
  kernel_set& forms_;
  device_kernel& general_;
  std::unique_ptr<device_kernel> special_;
  phase phase_ = phase::watching;
  /// Those that have not changed.
  std::vector<candidate> steady_;
  std::vector<std::byte> first_;
  std::string constants_;
  int launches_ = 0;
  trace::kernel_total before_;
  /// For each work-item, in the general form and in the special one.
  std::array<std::vector<double>, 2> seconds_;
};

} // namespace dcl::kernels
