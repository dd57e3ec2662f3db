#include "runtime/planning/planner/whole_launches.hpp"

#include <fmt/format.h>

#include "runtime/planning/planner/cut_choice.hpp"
#include "runtime/planning/planner/prices.hpp"
#include "runtime/planning/planner/uses.hpp"

namespace dcl::planner {

std::optional<demand> demand_that_draws(const job_state& job, const launch_request& request,
                                        const std::vector<buffer_use>& uses) {
  const team& workers = *job.team_for(request);
  std::optional<demand> nearest;
  double bytes_spared = 0;
  double bytes_fetched = 0;
  for (const buffer_use& use : uses) {
    const buffer_state& buffer = job[use.buffer];
    const demand* wanted = buffer.standing_demand();
    const bool draws = use.writes && wanted != nullptr && !wanted->dealt_out &&
                       wanted->distance < demand::longest_chain;
    const auto bytes_of = [&](const regions::region& elements) {
      return static_cast<double>(elements.count()) * static_cast<double>(buffer.element_bytes);
    };
    if (draws) {
      bytes_spared += bytes_of(use.writes->whole() & wanted->read);
      if (!nearest || wanted->distance < nearest->distance) nearest = *wanted;
    } else if (wanted == nullptr && !job.is_still(use.buffer)) {
      bytes_fetched += use.needs    ? bytes_of(use.needs->whole())
                       : use.writes ? bytes_of(use.writes->whole())
                                    : 0;
    }
  }
  // Its other buffers move instead, unless it draws their writers in turn.
  if (!nearest || bytes_fetched > bytes_spared || !job.could_hold_everything()) return std::nullopt;
  const auto worker = static_cast<int>(nearest->alone);
  const double work =
      job[request.kernel].operations_estimate() * static_cast<double>(request.sizes.items());
  if (workers.weight(worker, worker + 1) == 0 || work >= bytes_spared * prices_for(workers).byte)
    return std::nullopt;
  ++nearest->distance;
  return nearest;
}

bool is_of_weight(const job_state& job, const launch_request& request,
                  const std::vector<buffer_use>& uses) {
  constexpr double least_bytes = 1 << 20;
  constexpr double least_operations = 1 << 22;
  const double work =
      job[request.kernel].operations_estimate() * static_cast<double>(request.sizes.items());
  return (bytes_touched(job, uses) >= least_bytes || work >= least_operations) &&
         !is_minor(job, request, uses);
}

std::string why_uncut(const kernel_facts& kernel, const std::string& collision) {
  const std::string wide = kernel.inference.value_or("");
  if (!kernel.is_declared)
    return "it has no meta-function" + (wide.empty() ? "" : "\nNone is inferred, as " + wide + ".");
  if (!kernel.inference) return collision;
  if (collision.empty()) return kernel.function->split ? wide : "";
  return fmt::format("{}\nIts meta-function is inferred{}. `dcl infer` prints it.", collision,
                     wide.empty() ? "" : ", and " + wide);
}

} // namespace dcl::planner
