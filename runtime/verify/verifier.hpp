// Checks a job's launches against their meta-functions, on one device.
#pragma once

#include <functional>

#include "runtime/executor/launch_checker.hpp"

namespace dcl {

/// A launch runs plainly only if one that was checked is known to have made the very same accesses.
class verifier final : public launch_checker {
public:
  struct known_buffer {
    type element;
    shape extents;
  };
  using buffer_finder = std::function<known_buffer(buffer_id)>;

  /// `say` is given whole lines. The job outlives it.
  verifier(const job_description& job, buffer_finder buffers,
           std::function<void(const std::string&)> say);
  ~verifier() override;

  /// The job's own kernels have the first ids, in the order of these calls.
  void add_kernel(const kernel_description& described,
                  std::shared_ptr<const meta_function> function);
  /// Throws run_error after a fault that leaves the job's values meaningless.
  bool takes(worker& on, const command& current) override;
  /// After the last step. Throws run_error if there were faults, and else gives a summary.
  std::string conclude();

private:
  struct state;
  std::unique_ptr<state> state_;
};

} // namespace dcl
