#include "core/saved_report.hpp"

#include <fmt/format.h>

#include "core/json_fields.hpp"

namespace dcl {
namespace {

constexpr std::int64_t most_report_bytes = std::int64_t{1} << 28;
constexpr int most_ranks = 1 << 24;

saved_report::rank rank_in(json_fields& fields, std::int64_t ranks) {
  saved_report::rank read{fields.texts("devices"),       fields.amount("peak_device_bytes"),
                          fields.amount("busy_seconds"), fields.amount("wait_seconds"),
                          fields.amount("io_seconds"),   fields.amount("bytes_sent"),
                          fields.amount("messages_sent")};
  if (read.devices.empty()) fields.refuse("devices", "is empty");
  for (json_fields& to : fields.objects("sent_to"))
    read.sent_to.push_back({static_cast<int>(to.count("rank", 0, ranks - 1)), to.amount("bytes")});
  if (!fields.has("throughput")) return read;
  for (json_fields& rate : fields.objects("throughput")) {
    read.throughput.push_back(
        {rate.text("kernel"), rate.count("device"), rate.amount("groups_per_second")});
    if (!rate.is_null("units")) read.throughput.back().units = rate.amounts("units");
  }
  return read;
}

saved_report::phase phase_in(json_fields fields) {
  const std::string by = fields.text("by");
  return {fields.amount("begin"), fields.amount("end"), by, fields.object("shares").amount(by),
          fields.text("advice")};
}

saved_report::launch_map map_in(json_fields& fields) {
  constexpr int longest_side = 256;
  saved_report::launch_map read{
      fields.text("kernel"), fields.amounts("groups"), fields.amounts("dimensions"),
      fields.count("columns", 1, longest_side), fields.amounts("seconds")};
  if (read.dimensions.size() != 2) fields.refuse("dimensions", "must have two entries");
  if (std::ssize(read.seconds) != read.columns * fields.count("rows", 1, longest_side))
    fields.refuse("seconds", "must have an entry for each cell");
  return read;
}

} // namespace

saved_report read_report(const std::string& path) {
  const json tree = read_json_file(path, "the report", most_report_bytes);
  json_fields fields(tree, "the report " + path);
  fields.require_format(1);
  saved_report read;
  read.is_forecast = fields.has("forecast") && fields.flag("forecast");
  if (read.is_forecast) return read;

  read.spec = fields.text("spec");
  const std::int64_t ranks = fields.count("ranks", 1, most_ranks);
  read.seconds = fields.amount("seconds");
  read.bytes_sent = fields.amount("bytes_sent");
  read.launches = fields.amount("launches");
  read.launches_planned = fields.amount("launches_planned");
  read.resumed = fields.flag("resumed");
  read.finished = fields.flag("finished");
  if (fields.has("halo_depth") && !fields.is_null("halo_depth"))
    read.halo_depth = fields.amount("halo_depth");
  if (fields.has("tiled_launches")) read.tiled_launches = fields.amount("tiled_launches");
  read.joules = fields.amount_or_null("joules");
  if (!fields.is_null("trace")) read.trace = fields.text("trace");
  for (json_fields& saved : fields.objects("checkpoints")) {
    read.checkpoints.push_back(
        {saved.amount("bytes"), saved.amount("pause_seconds"), saved.amount("seconds")});
  }
  for (json_fields& kernel : fields.objects("kernels")) {
    read.kernels.push_back({kernel.text("name"), kernel.amount("launches"), kernel.amount("items"),
                            kernel.amount("seconds")});
  }
  if (fields.has("bound")) {
    read.bound = phase_in(fields.object("bound"));
    for (json_fields& phase : fields.objects("phases")) read.phases.push_back(phase_in(phase));
    for (json_fields& map : fields.objects("maps")) read.maps.push_back(map_in(map));
  }
  for (json_fields& rank : fields.objects("per_rank"))
    read.per_rank.push_back(rank_in(rank, ranks));
  if (std::ssize(read.per_rank) != ranks) {
    fields.refuse("per_rank",
                  fmt::format("has {} entries, and 'ranks' is {}", read.per_rank.size(), ranks));
  }
  return read;
}

} // namespace dcl
