#include "runtime/studies/forecast/machine.hpp"

#include "runtime/models/energy/power_json.hpp"

namespace dcl::forecast {
namespace {

constexpr std::int64_t most_machine_bytes = 1 << 20;

int count_of(json_fields& fields, const std::string& key, int most = most_ranks_forecast) {
  return static_cast<int>(fields.count(key, 1, most));
}

machine::device_figures device_in(json_fields fields) {
  machine::device_figures read;
  read.name = fields.text("name");
  read.is_gpu = energy::is_gpu_in(fields);
  read.per_node = count_of(fields, "per_node", 1 << 10);
  read.compute_units = count_of(fields, "compute_units");
  if (!fields.is_null("units_per_rank")) read.units_per_rank = count_of(fields, "units_per_rank");
  constexpr std::int64_t most_bytes = std::int64_t{1} << 52;
  read.memory_bytes = fields.count("memory_bytes", 1, most_bytes);
  read.largest_buffer_bytes = fields.count("largest_buffer_bytes", 1, most_bytes);
  if (fields.has("page_bytes") && !fields.is_null("page_bytes"))
    read.page_bytes = fields.count("page_bytes", 1, most_bytes);
  read.operations_per_second = fields.positive_or_null("operations_per_second");
  read.unit_operations_per_second = fields.positive_or_null("unit_operations_per_second");
  read.bytes_per_second = fields.positive_or_null("bytes_per_second");
  read.launch_seconds = fields.amount("launch_seconds");
  read.copy_latency_seconds = fields.amount_or_null("copy_latency_seconds");
  read.copy_bytes_per_second = fields.positive_or_null("copy_bytes_per_second");
  // Files from before there were power models have these, which meant nothing.
  for (const char* unused : {"idle_watts", "busy_watts"}) fields.has(unused);
  fields.refuse_others();
  return read;
}

std::optional<machine::link> link_in(json_fields& network, const std::string& key) {
  if (network.is_null(key)) return std::nullopt;
  json_fields fields = network.object(key);
  const machine::link read{fields.amount("latency_seconds"), fields.amount("message_seconds"),
                           fields.positive("bytes_per_second"),
                           fields.amount_or_null("handshake_above_bytes")};
  fields.refuse_others();
  return read;
}

json json_of(const machine::device_figures& device) {
  return json::object({{"name", device.name},
                       {"kind", device.is_gpu ? "gpu" : "cpu"},
                       {"per_node", device.per_node},
                       {"compute_units", device.compute_units},
                       {"units_per_rank", device.units_per_rank},
                       {"memory_bytes", device.memory_bytes},
                       {"largest_buffer_bytes", device.largest_buffer_bytes},
                       {"page_bytes", device.page_bytes},
                       {"operations_per_second", rounded(device.operations_per_second)},
                       {"unit_operations_per_second", rounded(device.unit_operations_per_second)},
                       {"bytes_per_second", rounded(device.bytes_per_second)},
                       {"launch_seconds", rounded(device.launch_seconds)},
                       {"copy_latency_seconds", rounded(device.copy_latency_seconds)},
                       {"copy_bytes_per_second", rounded(device.copy_bytes_per_second)}});
}

json json_of(const std::optional<machine::link>& link) {
  if (!link) return {};
  return json::object({{"latency_seconds", rounded(link->latency_seconds)},
                       {"message_seconds", rounded(link->message_seconds)},
                       {"bytes_per_second", rounded(link->bytes_per_second)},
                       {"handshake_above_bytes", link->handshake_above_bytes}});
}

json json_of(const std::optional<machine::file_figures>& files) {
  if (!files) return {};
  return json::object({{"read_bytes_per_second", rounded(files->read_bytes_per_second)},
                       {"write_bytes_per_second", rounded(files->write_bytes_per_second)}});
}

} // namespace

machine read_machine(const std::string& path) {
  const json tree = read_json_file(path, "the machine file", most_machine_bytes);
  json_fields fields(tree, "the machine file " + path);
  fields.require_format(machine_format_version);
  machine read;
  read.note = fields.text("note");
  read.ranks_per_node = count_of(fields, "ranks_per_node");
  read.planning_seconds = fields.amount_or_null("planning_seconds");
  read.device = device_in(fields.object("device"));
  json_fields network = fields.object("network");
  read.on_node = link_in(network, "on_node");
  read.between_nodes = link_in(network, "between_nodes");
  if (network.has("between_gpus")) read.between_gpus = link_in(network, "between_gpus");
  read.is_gpu_aware = network.has("gpu_aware") && network.flag("gpu_aware");
  network.refuse_others();
  if (!fields.is_null("files")) {
    json_fields files = fields.object("files");
    read.files = {files.positive("read_bytes_per_second"),
                  files.positive("write_bytes_per_second")};
    files.refuse_others();
  }
  if (fields.has("power")) read.power = energy::power_models_in(fields.object("power"));
  fields.refuse_others();
  return read;
}

std::string machine_text(const machine& described) {
  return json_text(
      json::object({{"format", machine_format_version},
                    {"note", described.note},
                    {"ranks_per_node", described.ranks_per_node},
                    {"planning_seconds", rounded(described.planning_seconds)},
                    {"device", json_of(described.device)},
                    {"network", json::object({{"on_node", json_of(described.on_node)},
                                              {"between_nodes", json_of(described.between_nodes)},
                                              {"between_gpus", json_of(described.between_gpus)},
                                              {"gpu_aware", described.is_gpu_aware}})},
                    {"files", json_of(described.files)},
                    {"power", energy::json_of(described.power)}}));
}

} // namespace dcl::forecast
