#include "runtime/studies/forecast/kernel_costs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "core/messages.hpp"
#include "core/saved_report.hpp"

namespace dcl::forecast {

kernel_costs costs_in_report(const std::string& path) {
  const saved_report report = read_report(path);
  if (report.is_forecast) {
    throw input_error(fmt::format(
        "{} is a forecast, and has no measured costs\nGive --costs a file that --report wrote.",
        path));
  }
  kernel_costs costs;
  costs.origin = "the report " + path;
  costs.device_name = report.per_rank.front().devices.front();
  costs.workers = 0;
  for (const saved_report::rank& rank : report.per_rank)
    costs.workers += static_cast<int>(rank.devices.size());
  for (const saved_report::kernel& kernel : report.kernels)
    trace::add_to(costs.kernels, {{kernel.name, {0, kernel.items, kernel.seconds}}});
  if (report.finished && !report.resumed) costs.launches_of_job = report.launches;
  return costs;
}

kernel_costs costs_as_given(const std::vector<std::string>& times, const job_description& job) {
  std::vector<std::string> names{"dcl_copy"};
  for (const kernel_description& kernel : job.kernels) names.push_back(kernel.name);
  kernel_costs costs;
  costs.origin = "--item-time";
  costs.had_whole_device = true;
  for (const std::string& given : times) {
    const std::string name = given.substr(0, given.find('='));
    const std::string value = given.substr(std::min(name.size() + 1, given.size()));
    char* end = nullptr;
    const double seconds = std::strtod(value.c_str(), &end);
    if (*end != '\0' || std::isnan(seconds) || seconds <= 0 || seconds > 1e6) {
      throw input_error(fmt::format(
          "--item-time takes KERNEL=SECONDS, above 0 and up to 1e6, and not '{}'", given));
    }
    if (std::ranges::count(names, name) == 0) {
      const std::string meant = closest_name(name, names);
      throw input_error(fmt::format("--item-time: the spec has no kernel '{}'{}", name,
                                    meant.empty() ? "" : "\nDid you mean '" + meant + "'?"));
    }
    costs.kernels[name] = {0, 1, seconds};
  }
  return costs;
}

} // namespace dcl::forecast
