#include "runtime/platform/backend/launch_log.hpp"

#include <algorithm>

namespace dcl::backend {
namespace {

/// There is room for a rank's most devices, in the foreground and the background.
std::array<std::atomic<const launch_log*>, 256> open_logs{};

void replace_log(const launch_log* from, const launch_log* to) {
  for (std::atomic<const launch_log*>& slot : open_logs) {
    if (const launch_log* expected = from; slot.compare_exchange_strong(expected, to)) return;
  }
}

bool is_complete(const event_ptr& ended) { return ended && ended->is_complete(); }

} // namespace

launch_log::launch_log() { replace_log(nullptr, this); }

launch_log::~launch_log() { replace_log(this, nullptr); }

event_ptr& launch_log::add(const std::string& kernel, trace::launch_label launch) {
  const std::size_t index = added_.load(std::memory_order_relaxed);
  entry& added = ring_[index % ring_.size()];
  added = {&kernel, launch, {}};
  added_.store(index + 1, std::memory_order_release);

  trace::whereabouts& own = *trace::own_whereabouts;
  own.launch = launch;
  trace::copy_text(own.kernel, kernel);
  own.note_progress();
  return added.ended;
}

bool launch_log::name_unfinished(trace::last_words& text) const {
  std::size_t end = added_;
  const std::size_t oldest = std::max<std::size_t>(ended_, end - std::min(end, ring_.size() - 1));
  std::size_t first = end;
  while (first > oldest && !is_complete(at(first - 1).ended)) --first;
  if (first == end) return false;
  for (std::size_t index = first; index < end; ++index) {
    if (at(index).ended) end = index + 1;
  }

  const std::int64_t from = at(first).launch.number;
  const std::int64_t to = at(end - 1).launch.number;
  const auto out = fmt::appender(text);
  from == to ? fmt::format_to(out, ", in launch {} (", from)
             : fmt::format_to(out, ", in one of launches {} to {} (", from, to);
  constexpr int most_named = 6;
  for (std::size_t index = first, named = 0; index < end && named <= most_named; ++index) {
    std::size_t same = first;
    while (at(same).kernel != at(index).kernel || at(same).launch.line != at(index).launch.line)
      ++same;
    if (same < index) continue;
    if (named > 0) fmt::format_to(out, ", ");
    if (named++ == most_named) {
      fmt::format_to(out, "...");
    } else {
      trace::own_whereabouts->name_kernel(text, *at(index).kernel, at(index).launch.line);
    }
  }
  text.push_back(')');
  return true;
}

void launch_log::name_running_launches(trace::last_words& text) {
  constexpr int most_devices_named = 2;
  int named = 0;
  for (const launch_log* log : open_logs) {
    if (log != nullptr && named < most_devices_named && log->name_unfinished(text)) ++named;
  }
  if (named > 0) return;
  fmt::format_to(fmt::appender(text), ", outside any kernel");
  name_last_launch(text, *trace::own_whereabouts);
}

void name_last_launch(trace::last_words& text, const trace::whereabouts& of) {
  if (of.kernel.front() == '\0') {
    fmt::format_to(fmt::appender(text), ", before its first launch");
    return;
  }
  fmt::format_to(fmt::appender(text), ", at about launch {} (", of.launch.number);
  of.name_kernel(text, of.kernel.data(), of.launch.line);
  text.push_back(')');
}

} // namespace dcl::backend
