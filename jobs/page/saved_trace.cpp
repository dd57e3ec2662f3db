#include "jobs/page/saved_trace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/json_fields.hpp"

namespace dcl::page {
namespace {

/// Room for the greatest --trace-limit.
constexpr std::int64_t most_trace_bytes = std::int64_t{1} << 32;
constexpr double microsecond = 1e-6;

saved_trace::kind kind_in(json_fields& event) {
  constexpr std::array<std::string_view, saved_trace::kinds> names{"device", "copies", "network",
                                                                   "host"};
  const auto place = std::ranges::find(names, event.text("cat")) - names.begin();
  if (place == saved_trace::kinds) event.refuse("cat", "must be device, copies, network or host");
  return static_cast<saved_trace::kind>(place);
}

} // namespace

saved_trace read_trace(const std::string& path, const std::vector<std::size_t>& kept_ranks) {
  saved_trace read;
  for (const std::size_t rank : kept_ranks) read.slices[rank];
  std::map<std::string, std::uint32_t> ids;
  std::size_t seen = 0;
  const auto take_event = [&](const json& item) {
    json_fields event(item, fmt::format("event {} of the trace {}", seen++, path));
    if (event.text("ph") != "X") return;
    const auto rank = read.slices.find(event.count("pid", 1) - 1);
    if (rank == read.slices.end()) return;
    const auto [name, is_new] = ids.try_emplace(event.text("name"), read.names.size());
    if (is_new) read.names.push_back(name->first);
    const double begin = microsecond * event.amount("ts");
    rank->second.push_back({begin, begin + microsecond * event.amount("dur"), event.count("tid"),
                            name->second, kind_in(event)});
  };
  const json tree =
      read_json_file(path, "the trace", most_trace_bytes, {"traceEvents", take_event});

  json_fields fields(tree, "the trace " + path);
  json_fields heading = fields.object("otherData");
  if (const std::int64_t format = heading.count("format"); format != 1)
    heading.refuse("format", fmt::format("is {}, and this dcl reads format 1", format));
  read.ranks = heading.count("ranks", 1);
  read.seconds = heading.amount("seconds");
  if (!heading.is_null("limit_reached_us"))
    read.cut_at = microsecond * heading.amount("limit_reached_us");
  // The list is empty by now, but it must have been there.
  fields.objects("traceEvents");
  for (auto& [rank, slices] : read.slices) {
    std::ranges::stable_sort(
        slices, {}, [](const saved_trace::slice& s) { return std::pair(s.lane, s.begin); });
  }
  return read;
}

} // namespace dcl::page
