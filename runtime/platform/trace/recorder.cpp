#include "runtime/platform/trace/recorder.hpp"

namespace dcl::trace {

void recorder::start() {
  timeline_.events.reserve(most_events_);
  timeline_.started = clock_now();
  is_running_ = true;
  is_tracing_ = wants_timeline();
}

void recorder::stop() {
  if (!is_running_) return;
  transfers_ended();
  timeline_.stopped = clock_now();
  is_running_ = is_tracing_ = false;
}

void recorder::add(std::string_view name, trace_event event) {
  if (!is_tracing_) return;
  if (timeline_.events.size() == most_events_) {
    timeline_.is_cut_short = true;
    is_tracing_ = false;
    return;
  }
  auto known = ids_.find(name);
  if (known == ids_.end()) {
    known = ids_.emplace(name, timeline_.names.size()).first;
    timeline_.names.emplace_back(name);
  }
  event.name = known->second;
  timeline_.events.push_back(event);
}

void recorder::count_message(int to, std::size_t bytes) {
  if (!is_running_) return;
  if (std::ssize(activity_.bytes_to) <= to) activity_.bytes_to.resize(to + 1);
  activity_.bytes_to[to] += static_cast<std::int64_t>(bytes);
  ++activity_.messages_sent;
}

void recorder::open_transfer(std::string_view name, int peer, std::size_t bytes) {
  if (bytes == 0) return;
  add(name, {.begin = clock_now(),
             .amount = static_cast<std::int64_t>(bytes),
             .peer = peer,
             .on = track::network});
  if (is_tracing_) under_way_.push_back(timeline_.events.size() - 1);
}

void recorder::close_transfers() {
  const instant now = clock_now();
  for (const std::size_t at : under_way_) timeline_.events[at].end = now;
  under_way_.clear();
}

double recorder::seconds_on_host(std::string_view name, instant since, std::size_t bytes) {
  if (!is_running_) return 0;
  const instant now = clock_now();
  add(name, {.begin = since, .end = now, .amount = static_cast<std::int64_t>(bytes)});
  return 1e-9 * static_cast<double>(now - since);
}

void recorder::waited(std::string_view name, instant since) {
  activity_.wait_seconds += seconds_on_host(name, since, 0);
}

void recorder::did_io(std::string_view name, instant since, std::size_t bytes) {
  activity_.io_seconds += seconds_on_host(name, since, bytes);
}

void recorder::did_host_work(instant since) {
  activity_.host_seconds += seconds_on_host("host code", since, 0);
}

void recorder::add_background(const recorder& other) {
  const std::vector<std::int64_t>& sent = other.activity_.bytes_to;
  if (activity_.bytes_to.size() < sent.size()) activity_.bytes_to.resize(sent.size());
  for (std::size_t to = 0; to < sent.size(); ++to) activity_.bytes_to[to] += sent[to];
  activity_.messages_sent += other.activity_.messages_sent;
  for (trace_event event : other.timeline_.events) {
    if (event.on != track::device) continue;
    event.on = track::background;
    add(other.timeline_.names[event.name], event);
  }
  timeline_.is_cut_short = timeline_.is_cut_short || other.timeline_.is_cut_short;
}

} // namespace dcl::trace
