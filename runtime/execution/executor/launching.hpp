// The functions that choose a step's kernel for one worker, pass its arguments and queue it.
#pragma once

#include "runtime/execution/executor/worker.hpp"
#include "runtime/planning/planner/step.hpp"

namespace dcl::executor {

/// The kernel, with the invocation's buffers and arguments. `in_pieces` says that the worker will
/// not run its part in one go.
kernels::device_kernel& kernel_for(worker& on, const invocation& current, bool in_pieces);
/// The same, not specialised and with no arguments passed yet.
kernels::device_kernel& general_form_for(worker& on, const planner::step& planned,
                                         const std::vector<std::byte>& arguments, bool in_pieces);
void pass_arguments(kernels::device_kernel& launched, worker& on,
                    const planner::launch_request& request,
                    const std::vector<std::byte>& arguments);

/// Where an `invocation` has the arguments that may bear on the amount of work: integers and
/// structs.
std::vector<span> telling_bytes_of(const kernel_description& described);

/// Queues the whole part of a worker that is alone, if the step has a launch.
void run_plainly(worker& on, const invocation& current);

/// The groups may wrap round the launch.
void run_groups(kernels::device_kernel& launched, const planner::step& planned,
                const group_box& groups);

} // namespace dcl::executor
