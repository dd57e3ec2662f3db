#include "runtime/platform/trace/chrome_trace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ostream>

namespace dcl::trace {
namespace {

constexpr std::array<const char*, 6> track_names{"device",       "copies",  "background",
                                                 "compute unit", "network", "host"};

/// Also the lanes' order.
int lane_of(const trace_event& event) {
  constexpr std::array first_lanes{1, 2, 300, 600, 1003, 1004};
  return first_lanes.at(static_cast<std::size_t>(event.on)) +
         (event.on <= track::copies ? 2 : 1) * event.place;
}

std::string microseconds(instant time) { return fmt::format("{}.{:03}", time / 1000, time % 1000); }

/// A device's clock is matched to the host's only to within a call, so its slices can seem to
/// overlap. Transfers truly do, and end together.
void untangle(std::vector<trace_event>& events, instant origin) {
  std::stable_sort(events.begin(), events.end(), [](const trace_event& a, const trace_event& b) {
    return std::pair(lane_of(a), a.begin) < std::pair(lane_of(b), b.begin);
  });
  const trace_event* last = nullptr;
  for (trace_event& event : events) {
    event.begin = std::max(event.begin, origin);
    if (last != nullptr && lane_of(*last) == lane_of(event)) {
      const bool nests =
          event.on == track::network && event.begin >= last->begin && event.end <= last->end;
      if (!nests) event.begin = std::max(event.begin, last->end);
    }
    event.end = std::max(event.end, event.begin);
    last = &event;
  }
}

/// The trace is whole until the first of a device's events that may have been left out.
instant whole_until(const rank_timeline& timeline) {
  instant on_devices = timeline.started;
  for (const trace_event& event : timeline.events) {
    if (event.on == track::device) on_devices = std::max(on_devices, event.end);
  }
  return on_devices;
}

std::string naming(const char* kind, std::size_t rank, int lane, const std::string& name,
                   std::size_t order) {
  return fmt::format(R"({{"ph":"M","name":"{0}_name","pid":{1},"tid":{2},"args":{{"name":"{3}"}}}},
{{"ph":"M","name":"{0}_sort_index","pid":{1},"tid":{2},"args":{{"sort_index":{4}}}}})",
                     kind, rank + 1, lane, name, order);
}

std::string arguments_of(const trace_event& event) {
  if (has_kernels(event.on)) {
    const double seconds =
        1e-9 * static_cast<double>(std::max<instant>(event.end - event.begin, 1));
    return fmt::format(R"("items":{},"groups":{},"groups_per_second":{:.4g}{})", event.amount,
                       event.groups, static_cast<double>(event.groups) / seconds,
                       event.peer >= 0 ? fmt::format(R"(,"cell":{})", event.peer) : "");
  }
  if (event.peer >= 0) return fmt::format(R"("peer":{},"bytes":{})", event.peer, event.amount);
  return event.amount > 0 ? fmt::format(R"("bytes":{})", event.amount) : "";
}

/// Names are identifiers of OpenCL C or dcl's own words, so none needs an escape.
void write_rank(std::ostream& file, std::size_t rank, rank_timeline& timeline, instant origin) {
  file << naming("process", rank, 0, fmt::format("rank {}", rank), rank);
  untangle(timeline.events, origin);
  // A thread's id is the job's, not the rank's, to some readers.
  const auto thread_of = [&](int lane) { return static_cast<int>(rank + 1) * 10000 + lane; };
  int lane = 0;
  for (const trace_event& event : timeline.events) {
    const char* track_name = track_names.at(static_cast<std::size_t>(event.on));
    if (lane != lane_of(event)) {
      lane = lane_of(event);
      const std::string name =
          event.on <= track::unit ? fmt::format("{} {}", track_name, event.place) : track_name;
      file << ",\n" << naming("thread", rank, thread_of(lane), name, lane);
    }
    file
        << ",\n"
        << fmt::format(
               R"({{"ph":"X","cat":"{}","name":"{}","pid":{},"tid":{},"ts":{},"dur":{},"args":{{{}}}}})",
               has_kernels(event.on) ? "device" : track_name, timeline.names.at(event.name),
               rank + 1, thread_of(lane), microseconds(event.begin - origin),
               microseconds(event.end - event.begin), arguments_of(event));
  }
  if (!timeline.is_cut_short) return;
  file << ",\n"
       << fmt::format(R"({{"ph":"i","s":"p","name":"trace limit reached","pid":{},"ts":{}}})",
                      rank + 1, microseconds(whole_until(timeline) - origin));
}

} // namespace

void align(rank_timeline& timeline, instant ahead_at_start, instant ahead_at_stop) {
  const instant started = timeline.started;
  const double drift = static_cast<double>(ahead_at_stop - ahead_at_start) /
                       static_cast<double>(std::max<instant>(timeline.stopped - started, 1));
  const auto move = [&](instant& time) {
    time += ahead_at_start + static_cast<instant>(drift * static_cast<double>(time - started));
  };
  move(timeline.started);
  move(timeline.stopped);
  for (trace_event& event : timeline.events) {
    move(event.begin);
    move(event.end);
  }
}

void write_chrome_trace(std::ostream& file, const trace_heading& heading,
                        std::vector<rank_timeline> ranks) {
  instant origin = ranks.front().started;
  instant cut_at = -1;
  for (const rank_timeline& rank : ranks) origin = std::min(origin, rank.started);
  for (const rank_timeline& rank : ranks) {
    if (!rank.is_cut_short) continue;
    const instant own = whole_until(rank) - origin;
    cut_at = cut_at < 0 ? own : std::min(cut_at, own);
  }
  file << fmt::format(
      R"({{"otherData":{{"format":{},"ranks":{},"seconds":{},"event_limit":{},"limit_reached_us":{}}},
"displayTimeUnit":"ns",
"traceEvents":[
)",
      trace_format_version, ranks.size(), heading.seconds, heading.most_events,
      cut_at < 0 ? "null" : microseconds(cut_at));
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    if (rank > 0) file << ",\n";
    write_rank(file, rank, ranks[rank], origin);
  }
  file << "\n]}\n";
}

} // namespace dcl::trace
