#include "runtime/models/energy/power_samples.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "runtime/models/energy/power_json.hpp"

namespace dcl::energy {
namespace {

constexpr int format_version = 1;
constexpr std::int64_t most_bytes = 1 << 24;
constexpr std::size_t numbers_of_run = 4;

power_sample sample_in(json_fields& fields) {
  power_sample read{
      fields.text("name"),
      fields.positive("watts"),
      fields.positive("seconds"),
      {fields.positive("items"), fields.positive("group_items"), fields.amount("buffer_bytes")}};
  const std::vector<double> features = fields.amounts("features");
  if (features.size() != feature_names.size())
    fields.refuse("features", fmt::format("must have {} numbers", feature_names.size()));
  std::ranges::copy(features, read.counts.features.begin());
  const std::vector<double> runs = fields.amounts("runs");
  for (std::size_t at = 0; at + numbers_of_run <= runs.size() && runs[at] >= 1;
       at += numbers_of_run)
    read.counts.runs.push_back({runs[at], runs[at + 1], runs[at + 2], runs[at + 3]});
  if (runs.empty() || read.counts.runs.size() * numbers_of_run != runs.size())
    fields.refuse("runs", "must have four numbers for each run, of which the first is 1 or more");
  fields.refuse_others();
  return read;
}

json json_of(const power_sample& sample) {
  json features = json::array();
  for (const double value : sample.counts.features) features.push_back(rounded(value, 4));
  json runs = json::array();
  for (const auto& [items, read, written, bytes] : sample.counts.runs)
    runs.insert(runs.end(), {items, std::round(read), std::round(written), std::round(bytes)});
  return json::object({{"name", sample.name},
                       {"watts", rounded(sample.watts, 4)},
                       {"seconds", rounded(sample.seconds, 4)},
                       {"items", sample.counts.items},
                       {"group_items", sample.counts.group_items},
                       {"buffer_bytes", sample.counts.buffer_bytes},
                       {"features", std::move(features)},
                       {"runs", std::move(runs)}});
}

} // namespace

void power_samples::add(const power_samples& more) {
  if (more.device != device || (is_gpu && more.compute_units != compute_units))
    throw input_error(
        fmt::format("one power model cannot be fitted to both {} and {}", device, more.device));
  const bool caps_differ = more.cap_watts && cap_watts != more.cap_watts;
  if (caps_differ) std::erase_if(samples, [&](const power_sample& own) { return is_at_cap(own); });
  std::ranges::copy_if(more.samples, std::back_inserter(samples), [&](const power_sample& other) {
    return !caps_differ || !more.is_at_cap(other);
  });
  if (!more.idle_watts) return;
  idle_watts = more.idle_watts;
  copied_byte_joules = more.copied_byte_joules;
  cap_watts = more.cap_watts;
}

power_samples read_power_samples(const std::string& path) {
  const json tree = read_json_file(path, "the power samples", most_bytes);
  json_fields fields(tree, "the power samples " + path);
  fields.require_format(format_version);
  power_samples read{fields.text("device"),
                     is_gpu_in(fields),
                     static_cast<int>(fields.count("compute_units", 1, 1 << 16)),
                     fields.positive_or_null("cap_watts"),
                     fields.amount_or_null("idle_watts"),
                     fields.amount_or_null("copied_byte_joules")};
  if (!std::ranges::equal(fields.texts("features"), feature_names))
    fields.refuse("features", "does not list the features of this format");
  for (json_fields& sample : fields.objects("samples")) read.samples.push_back(sample_in(sample));
  fields.refuse_others();
  return read;
}

std::string power_samples_text(const power_samples& measured) {
  json samples = json::array();
  for (const power_sample& sample : measured.samples) samples.push_back(json_of(sample));
  return json_text(json::object({{"format", format_version},
                                 {"device", measured.device},
                                 {"kind", measured.is_gpu ? "gpu" : "cpu"},
                                 {"compute_units", measured.compute_units},
                                 {"cap_watts", rounded(measured.cap_watts)},
                                 {"idle_watts", rounded(measured.idle_watts, 4)},
                                 {"copied_byte_joules", rounded(measured.copied_byte_joules)},
                                 {"features", feature_names},
                                 {"samples", std::move(samples)}}));
}

} // namespace dcl::energy
