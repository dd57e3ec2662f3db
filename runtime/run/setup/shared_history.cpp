#include "runtime/run/setup/shared_history.hpp"

#include "core/archive.hpp"
#include "runtime/files/history_file/history_file.hpp"

namespace dcl::timings {

auto members_of(history::key& whole) {
  auto& [kernel, devices, setting, size_class] = whole;
  return std::tie(kernel, devices, setting, size_class);
}

auto members_of(history& whole) { return std::tie(whole.timings, whole.winners); }

} // namespace dcl::timings

namespace dcl::setup {

namespace {

void mention(observer& listener, const std::string& fault) {
  if (!fault.empty()) listener.inform("dcl: " + fault + "\n");
}

} // namespace

timings::history history_of_job(comm::network& ranks, const job_description& job,
                                const job_settings& settings, observer& listener) {
  timings::history known;
  if (ranks.rank() == 0 && !settings.history.empty()) {
    std::vector<std::string> names;
    names.reserve(job.kernels.size());
    for (const kernel_description& kernel : job.kernels)
      names.push_back(timings::history_name(job.sources[kernel.source], kernel));
    mention(listener, history_file::history_file(settings.history).read(names, known));
  }
  return restored<timings::history>(ranks.broadcast(saved(known)));
}

void add_to_history(comm::network& ranks, const timings::history& news,
                    const job_settings& settings, observer& listener) {
  constexpr double seconds_to_wait = 1;
  if (ranks.rank() == 0 && !settings.history.empty() && !news.timings.empty())
    mention(listener, history_file::history_file(settings.history).add(news, seconds_to_wait));
}

} // namespace dcl::setup
