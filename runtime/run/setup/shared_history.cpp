#include "runtime/run/setup/shared_history.hpp"

#include "core/wire.hpp"
#include "runtime/files/history_file/history_file.hpp"

namespace dcl {
namespace {

void put_key(std::string& wire, bool is_winner, const history::key& key) {
  put(wire, is_winner);
  put_text(wire, key.kernel);
  put_text(wire, key.devices);
  put(wire, key.setting);
  put(wire, key.size_class);
}

std::string to_wire(const history& known) {
  std::string wire;
  for (const auto& [key, runs] : known.timings) {
    for (const history::timing& run : runs) {
      put_key(wire, false, key);
      put(wire, run);
    }
  }
  for (const auto& [key, form] : known.winners) {
    put_key(wire, true, key);
    put(wire, form);
  }
  return wire;
}

history from_wire(std::string_view wire) {
  history known;
  while (!wire.empty()) {
    const bool is_winner = take<bool>(wire);
    const history::key key{take_text(wire), take_text(wire), take<int64_t>(wire), take<int>(wire)};
    if (is_winner) {
      known.winners[key] = take<kernel_form>(wire);
    } else {
      known.timings[key].push_back(take<history::timing>(wire));
    }
  }
  return known;
}

void mention(observer& listener, const std::string& fault) {
  if (!fault.empty()) listener.inform("dcl: " + fault + "\n");
}

} // namespace

history history_of_job(network& ranks, const job_description& job, const job_settings& settings,
                       observer& listener) {
  history known;
  if (ranks.rank() == 0 && !settings.history.empty()) {
    std::vector<std::string> names;
    names.reserve(job.kernels.size());
    for (const kernel_description& kernel : job.kernels)
      names.push_back(history_name(job.sources[kernel.source], kernel));
    mention(listener, history_file(settings.history).read(names, known));
  }
  return from_wire(ranks.broadcast(to_wire(known)));
}

void add_to_history(network& ranks, const history& news, const job_settings& settings,
                    observer& listener) {
  constexpr double seconds_to_wait = 1;
  if (ranks.rank() == 0 && !settings.history.empty() && !news.timings.empty())
    mention(listener, history_file(settings.history).add(news, seconds_to_wait));
}

} // namespace dcl
