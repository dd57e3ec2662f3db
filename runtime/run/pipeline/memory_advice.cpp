#include "runtime/run/pipeline/memory_advice.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/messages.hpp"

namespace dcl::pipeline {

std::string memory_advice(const executor::out_of_device_memory& refusal,
                          const std::string& buffer_name, const planner::job_state& job,
                          const std::vector<planner::launch_request>& launches) {
  const auto size = [](int64_t bytes) { return byte_size(static_cast<double>(bytes)); };
  std::string fault = refusal.bytes > refusal.limits.one_buffer
                          ? fmt::format(
                                "the buffer '{}' is too big: a rank's part takes {}, and the "
                                "device {} allows {} in one buffer",
                                buffer_name, size(refusal.bytes), refusal.device_name,
                                size(refusal.limits.one_buffer))
                          : fmt::format(
                                "the buffers are too big: a rank's parts take {}, of which "
                                "'{}' takes {}, and it has {} of the device {}",
                                size(refusal.total_bytes), buffer_name, size(refusal.bytes),
                                size(refusal.limits.all_buffers), refusal.device_name);
  if (refusal.is_limited_by_cgroup) {
    fault +=
        fmt::format("\nThe job's cgroup allows {} of the node's memory. Slurm's --mem sets that.",
                    size(refusal.whole_device_bytes));
  }

  planner::memory_limits alone = refusal.limits;
  alone.all_buffers = refusal.whole_device_bytes;
  const planner::capacity_advice advice = fewest_workers(job, launches, alone);
  if (advice.workers) {
    return fmt::format("{}\nIt would fit on {}, each with such a device to itself.", fault,
                       counted(*advice.workers, "rank"));
  }
  if (advice.depends_on_data) {
    const double excess = std::max(
        static_cast<double>(refusal.bytes) / static_cast<double>(refusal.limits.one_buffer),
        static_cast<double>(refusal.total_bytes) / static_cast<double>(refusal.whole_device_bytes));
    return fmt::format("{}\nIt needs {:.0f} ranks or more, depending on the indices that it reads.",
                       fault, std::ceil(excess * job.workers->size()));
  }
  return fmt::format(
      "{}\nNo number of ranks up to {} would hold it. A rank holds all that its part touches, "
      "and the gaps between unless it can leave them out.",
      fault, planner::most_workers_tried);
}

} // namespace dcl::pipeline
