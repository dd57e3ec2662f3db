#include "core/wire.hpp"
#include "jobs/program/report.hpp"

namespace dcl {
namespace {

void put_counters(std::string& wire, const throughput_counters& counters) {
  put(wire, counters.maps.size());
  for (const auto& [key, cells] : counters.maps) {
    put_text(wire, key.first);
    put(wire, key.second);
    put_list(wire, cells);
  }
  put(wire, counters.units.size());
  for (const auto& [key, units] : counters.units) {
    put(wire, key.first);
    put_text(wire, key.second);
    put_list(wire, units);
  }
}

throughput_counters take_counters(std::string_view& wire) {
  throughput_counters counters;
  for (auto left = take<std::size_t>(wire); left > 0; --left) {
    const std::pair key{take_text(wire), take<map_grid>(wire)};
    counters.maps[key] = take_list<throughput>(wire);
  }
  for (auto left = take<std::size_t>(wire); left > 0; --left) {
    const std::pair key{take<int>(wire), take_text(wire)};
    counters.units[key] = take_list<throughput>(wire);
  }
  return counters;
}

std::string to_wire(const run_figures& own) {
  std::string wire;
  put(wire, own.seconds);
  put(wire, own.own);
  for (const run_figures::saved& checkpoint : own.checkpoints) put(wire, checkpoint);
  put(wire, own.device_names.size());
  for (const std::string& name : own.device_names) put_text(wire, name);
  for (const kernel_totals& kernels : own.by_device) {
    put(wire, kernels.size());
    for (const auto& [name, total] : kernels) {
      put_text(wire, name);
      put(wire, total);
    }
  }
  put(wire, own.background);
  put_list(wire, own.progress);
  put_counters(wire, own.counters);
  put(wire, own.forms.size());
  for (const executor::form_used& used : own.forms) {
    put(wire, used.form);
    for (const std::string& text : {used.why, used.constants, used.kernel, used.device})
      put_text(wire, text);
  }
  put(wire, own.energy.size());
  for (const device_energy& used : own.energy) {
    put_text(wire, used.device);
    put(wire, used.computes);
    put_text(wire, used.sensor);
    put(wire, used.seconds);
    put(wire, used.joules.value_or(0));
    put_text(wire, used.why);
  }
  put(wire, own.activity.wait_seconds);
  put(wire, own.activity.io_seconds);
  put(wire, own.activity.messages_sent);
  for (const int64_t bytes : own.activity.bytes_to) put(wire, bytes);
  return wire;
}

/// What is the same on all ranks is taken from `figures`.
run_figures from_wire(std::string_view wire, run_figures figures) {
  figures.seconds = take<double>(wire);
  figures.own = take<executor::figures>(wire);
  for (run_figures::saved& checkpoint : figures.checkpoints)
    checkpoint = take<run_figures::saved>(wire);
  figures.device_names.resize(take<std::size_t>(wire));
  for (std::string& name : figures.device_names) name = take_text(wire);
  figures.by_device.assign(figures.device_names.size(), {});
  for (kernel_totals& kernels : figures.by_device) {
    for (auto left = take<std::size_t>(wire); left > 0; --left) {
      const std::string name = take_text(wire);
      kernels[name] = take<kernel_total>(wire);
    }
  }
  figures.background = take<run_figures::background_figures>(wire);
  figures.progress = take_list<progress_sample>(wire);
  figures.counters = take_counters(wire);
  figures.forms.resize(take<std::size_t>(wire));
  for (executor::form_used& used : figures.forms)
    used = {{take<kernel_form>(wire), take_text(wire), take_text(wire)},
            take_text(wire),
            take_text(wire)};
  figures.energy.resize(take<std::size_t>(wire));
  for (device_energy& used : figures.energy) {
    used = {take_text(wire),    take<bool>(wire),   take_text(wire),
            take<double>(wire), take<double>(wire), take_text(wire)};
    if (!used.why.empty()) used.joules.reset();
  }
  figures.activity = {take<double>(wire), take<double>(wire), take<int64_t>(wire), {}};
  while (!wire.empty()) figures.activity.bytes_to.push_back(take<int64_t>(wire));
  return figures;
}

} // namespace

std::vector<run_figures> gather_figures(network& ranks, const run_figures& own) {
  std::vector<run_figures> all;
  run_figures common = own;
  for (const std::string& wire : ranks.gather_to_first(to_wire(own))) {
    all.push_back(from_wire(wire, common));
    // Only the first needs these, which grow with the job.
    common.decisions.clear();
    common.workers.clear();
  }
  if (all.empty()) all.push_back(own);
  return all;
}

} // namespace dcl
