#include "runtime/forecast/machine.hpp"

#include <fmt/core.h>

#include "core/json_fields.hpp"

namespace dcl {
namespace {

constexpr std::int64_t most_machine_bytes = 1 << 20;

std::optional<double> amount_or_null(json_fields& fields, const std::string& key) {
  return fields.is_null(key) ? std::nullopt : std::optional(fields.amount(key));
}

std::optional<double> positive_or_null(json_fields& fields, const std::string& key) {
  return fields.is_null(key) ? std::nullopt : std::optional(fields.positive(key));
}

int count_of(json_fields& fields, const std::string& key, int most = most_ranks_forecast) {
  return static_cast<int>(fields.count(key, 1, most));
}

machine::device_figures device_in(json_fields fields) {
  machine::device_figures read;
  read.name = fields.text("name");
  const std::string kind = fields.text("kind");
  if (kind != "gpu" && kind != "cpu")
    fields.refuse("kind", fmt::format("is '{:.40}', and must be 'gpu' or 'cpu'", kind));
  read.is_gpu = kind == "gpu";
  read.per_node = count_of(fields, "per_node", 1 << 10);
  read.compute_units = count_of(fields, "compute_units");
  if (!fields.is_null("units_per_rank")) read.units_per_rank = count_of(fields, "units_per_rank");
  constexpr std::int64_t most_bytes = std::int64_t{1} << 52;
  read.memory_bytes = fields.count("memory_bytes", 1, most_bytes);
  read.largest_buffer_bytes = fields.count("largest_buffer_bytes", 1, most_bytes);
  read.operations_per_second = positive_or_null(fields, "operations_per_second");
  read.unit_operations_per_second = positive_or_null(fields, "unit_operations_per_second");
  read.bytes_per_second = positive_or_null(fields, "bytes_per_second");
  read.launch_seconds = fields.amount("launch_seconds");
  read.copy_latency_seconds = amount_or_null(fields, "copy_latency_seconds");
  read.copy_bytes_per_second = positive_or_null(fields, "copy_bytes_per_second");
  read.idle_watts = amount_or_null(fields, "idle_watts");
  read.busy_watts = amount_or_null(fields, "busy_watts");
  fields.refuse_others();
  return read;
}

std::optional<machine::link> link_in(json_fields& network, const std::string& key) {
  if (network.is_null(key)) return std::nullopt;
  json_fields fields = network.object(key);
  const machine::link read{fields.amount("latency_seconds"), fields.amount("message_seconds"),
                           fields.positive("bytes_per_second"),
                           amount_or_null(fields, "handshake_above_bytes")};
  fields.refuse_others();
  return read;
}

/// More digits than were measured would only make the file harder to edit.
json rounded(std::optional<double> value) {
  return value ? json(std::stod(fmt::format("{:.3g}", *value))) : json();
}

json json_of(const machine::device_figures& device) {
  return json::object({{"name", device.name},
                       {"kind", device.is_gpu ? "gpu" : "cpu"},
                       {"per_node", device.per_node},
                       {"compute_units", device.compute_units},
                       {"units_per_rank", device.units_per_rank},
                       {"memory_bytes", device.memory_bytes},
                       {"largest_buffer_bytes", device.largest_buffer_bytes},
                       {"operations_per_second", rounded(device.operations_per_second)},
                       {"unit_operations_per_second", rounded(device.unit_operations_per_second)},
                       {"bytes_per_second", rounded(device.bytes_per_second)},
                       {"launch_seconds", rounded(device.launch_seconds)},
                       {"copy_latency_seconds", rounded(device.copy_latency_seconds)},
                       {"copy_bytes_per_second", rounded(device.copy_bytes_per_second)},
                       {"idle_watts", rounded(device.idle_watts)},
                       {"busy_watts", rounded(device.busy_watts)}});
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
  if (const std::int64_t format = fields.count("format"); format != machine_format_version) {
    fields.refuse("format", fmt::format("is {}, and this dcl reads format {}", format,
                                        machine_format_version));
  }
  machine read;
  read.note = fields.text("note");
  read.ranks_per_node = count_of(fields, "ranks_per_node");
  read.planning_seconds = amount_or_null(fields, "planning_seconds");
  read.device = device_in(fields.object("device"));
  json_fields network = fields.object("network");
  read.on_node = link_in(network, "on_node");
  read.between_nodes = link_in(network, "between_nodes");
  network.refuse_others();
  if (!fields.is_null("files")) {
    json_fields files = fields.object("files");
    read.files = {files.positive("read_bytes_per_second"),
                  files.positive("write_bytes_per_second")};
    files.refuse_others();
  }
  fields.refuse_others();
  return read;
}

std::string machine_text(const machine& described) {
  return json_text(json::object(
      {{"format", machine_format_version},
       {"note", described.note},
       {"ranks_per_node", described.ranks_per_node},
       {"planning_seconds", rounded(described.planning_seconds)},
       {"device", json_of(described.device)},
       {"network", json::object({{"on_node", json_of(described.on_node)},
                                 {"between_nodes", json_of(described.between_nodes)}})},
       {"files", json_of(described.files)}}));
}

} // namespace dcl
