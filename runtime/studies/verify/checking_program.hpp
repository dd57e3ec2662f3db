// A kernel with its checks, built on a device so that `dcl verify` can run it.
#pragma once

#include "runtime/execution/executor/worker.hpp"
#include "runtime/studies/verify/checked_launch.hpp"
#include "runtime/studies/verify/shadows.hpp"
#include "runtime/studies/verify/stripes.hpp"

namespace dcl::verify {

struct fault : fault_record {
  fault_kind kind = fault_kind::outside;
  /// Null if the kernel has none that bears on it.
  const access_site* site = nullptr;
};

struct launch_checks {
  /// For each pointer. With none, the launch is only kept within its buffers.
  std::vector<int> watches{};
  /// These groups mark the elements that they touch.
  group_box sample{};
  std::uint32_t first_tag = 1;
};

struct launch_outcome {
  std::vector<fault> faults;
  /// Whether two groups met at an element, so that other values might make a fault.
  bool has_conflicts = false;
  /// As `ledger_word::parting_widths`.
  triple parting_widths{};
  /// For each pointer, about the greatest real that an odd reduction saw in its buffer.
  std::vector<double> greatest_reals{};
};

class checking_program {
public:
  checking_program(executor::worker& on, shadows& memory, checked_kernel checked,
                   source_description source, bool has_groups);

  /// Runs all the groups, or those of one side, and waits for them to end.
  launch_outcome run(const executor::invocation& current, const launch_checks& checks,
                     const std::optional<stripes_side>& part = {});
  /// Only keeps them within their buffers. Returns false if they gave up waiting for other groups.
  bool run_guarded(const executor::invocation& current, const stripes_side& part) {
    return !run(current, {}, part).has_conflicts;
  }
  /// After `run`: a byte for each of these elements, which says whether all of it was written.
  std::vector<std::byte> written(std::size_t place, span elements, std::uint32_t first_tag);

  const checked_kernel kernel;

private:
  backend::kernel_ptr load(const std::string& name);
  void pass_arguments(const executor::invocation& current, std::vector<int64_t>& words);
  void pass_shadows(const launch_checks& checks);
  void enqueue(const geometry& sizes, const std::optional<stripes_side>& part);

  executor::worker& worker_;
  shadows& shadows_;
  source_description source_;
  backend::kernel_ptr checking_;
  std::vector<backend::kernel_ptr> written_;
  int64_t ledger_bytes_;
  backend::memory_ptr ledger_;
  backend::memory_ptr words_;
};

} // namespace dcl::verify
