#include "runtime/run/session/device_session.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/archive.hpp"
#include "runtime/run/policies/dispatch_policy.hpp"
#include "runtime/run/setup/shared_history.hpp"

namespace dcl::session {
namespace {

executor::device_wishes wishes_of(const setup::declarations& declared) {
  const setup::job_settings& settings = declared.settings;
  const bool needs_one = settings.mode == setup::run_mode::forecast
                             ? settings.power.gpu || settings.power.cpu
                             : settings.mode != setup::run_mode::run;
  executor::device_wishes wishes{.kinds = settings.devices,
                                 .equal_weights = settings.fixed_plan,
                                 .most_devices = needs_one ? 1 : commands::most_workers_in_rank,
                                 .disguise = settings.disguise,
                                 .backends = {settings.backend, declared.described.sources}};
  const kernels::form_rules& forms = settings.tuning.forms;
  if (forms.width) wishes.setting = fmt::format(", at width {}", *forms.width);
  if (settings.mode == setup::run_mode::run && !settings.fixed_plan &&
      (forms.relaxes_bits ||
       std::ranges::any_of(declared.described.kernels, policies::is_portable))) {
    std::vector<std::string>& extensions = wishes.reserve.emplace();
    for (const source_description& source : declared.described.sources)
      extensions.insert(extensions.end(), source.extensions.begin(), source.extensions.end());
  }
  return wishes;
}

void warn_of_devices(const executor::device_table& all, const setup::job_settings& settings,
                     setup::observer& user) {
  const std::set<std::string> models = all.models();
  if (models.size() > 1 && !settings.tuning.forms.relaxes_bits) {
    user.warn(
        fmt::format("dcl: warning: the job runs on both {} and {}, which may round differently\n",
                    *models.begin(), *models.rbegin()));
  }
  const auto gpus = std::ranges::count(all.entries, true, &executor::device_table::entry::is_gpu);
  if (settings.tuning.forms.aims_at_energy && gpus > 0 && gpus < std::ssize(all.entries) &&
      !(settings.power.gpu && settings.power.cpu)) {
    user.warn(
        "dcl: warning: dispatch aims at time, as energy takes a --machine with 'power.gpu' and "
        "'power.cpu'\n");
  }
}

/// Every rank calls this. It gives one line for each kind of fallback, whichever rank has met it.
void tell_of_fallbacks(comm::network& ranks, const executor::executor& devices,
                       setup::observer& user) {
  const backend::device_info& first = devices.workers().devices.front();
  const std::vector<std::string> own{
      first.fallback_reason.empty()
          ? ""
          : "the GPU is driven through OpenCL, since " + first.fallback_reason,
      devices.routes().note};
  std::vector<std::string> told(own.size());
  for (const auto& of_rank : restored_each<std::vector<std::string>>(ranks.gather(saved(own)))) {
    for (std::size_t kind = 0; kind < told.size(); ++kind) {
      if (told[kind].empty()) told[kind] = of_rank[kind];
    }
  }
  for (const std::string& line : told) {
    if (!line.empty()) user.warn(fmt::format("dcl: note: {}\n", line));
  }
}

} // namespace

device_session::device_session(comm::network& ranks, const setup::declarations& declared,
                               setup::observer& user)
    : ranks(ranks),
      known(history_of_job(ranks, declared.described, declared.settings, user)),
      devices(ranks, choose_devices(ranks, wishes_of(declared)), declared.settings.tuning, known),
      others(ranks, devices.workers()),
      plan(declared, user, devices, others, declared.where) {
  plan.steps.set_halos(devices.agreed().halos);
  for (const std::string& warning : declared.warnings()) user.warn(warning);
  warn_of_devices(devices.workers(), declared.settings, user);
  tell_of_fallbacks(ranks, devices, user);
}

void device_session::start_steps() {
  plan.steps.drain();
  devices.flush();
  for (std::size_t id = 0; id < devices.workers().local.size(); ++id)
    devices.device_at(id).stream().flush();
}

void device_session::finish_steps() {
  plan.steps.drain();
  devices.finish();
}

} // namespace dcl::session
