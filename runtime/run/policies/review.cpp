#include "runtime/run/policies/review.hpp"

#include <utility>

#include "core/wire.hpp"

namespace dcl {

bool reviewer::admit(launch_request& /*request*/, const std::vector<std::byte>& /*arguments*/) {
  bool is_any_due = false;
  for (member& each : members_) is_any_due |= each.is_due = each.policy->is_review_due();
  if (is_any_due) review_due(review_window::occasion::due);
  return true;
}

void reviewer::review_all(review_window::occasion is) {
  for (member& each : members_) each.is_due = true;
  review_due(is);
}

std::string reviewer::own_measurements() {
  std::string wire;
  put(wire, seconds_since(began_) - (devices_.idle_seconds() - idle_seconds_));
  const std::vector<worker_id>& local = devices_.workers().local;
  std::vector<kernel_totals> now = devices_.kernels_by_device();
  totals_.resize(now.size());
  put(wire, local.size());
  for (std::size_t id = 0; id < local.size(); ++id) {
    put(wire, local[id]);
    put(wire, sum_of(now[id]).seconds - sum_of(totals_[id]).seconds);
    for (const kernel_facts& kernel : steps_.state().kernels) {
      const kernel_total& before = totals_[id][kernel.name];
      const kernel_total& after = now[id][kernel.name];
      put(wire, review_window::work{after.items - before.items, after.seconds - before.seconds});
    }
  }
  totals_ = std::move(now);
  for (const member& each : members_) {
    if (each.is_due) put_text(wire, each.policy->own_figures());
  }
  return wire;
}

double reviewer::take_measurements(std::string_view wire) {
  const auto seconds = take<double>(wire);
  for (auto left = take<std::size_t>(wire); left > 0; --left) {
    const std::size_t worker = index_of(take<worker_id>(wire));
    const auto busy = take<double>(wire);
    for (member& each : members_) each.window.busy_seconds[worker] += busy;
    for (std::size_t kernel = 0; kernel < steps_.state().kernels.size(); ++kernel) {
      const auto done = take<review_window::work>(wire);
      for (member& each : members_) {
        each.window.done[kernel][worker].items += done.items;
        each.window.done[kernel][worker].seconds += done.seconds;
      }
    }
  }
  for (member& each : members_) {
    if (each.is_due) each.window.figures.push_back(take_text(wire));
  }
  return seconds;
}

void reviewer::review_due(review_window::occasion is) {
  steps_.drain();
  devices_.finish();
  const std::size_t workers = devices_.workers().entries.size();
  for (member& each : members_) {
    each.window.busy_seconds.resize(workers);
    each.window.done.resize(steps_.state().kernels.size(),
                            std::vector<review_window::work>(workers));
  }
  double seconds = 0;
  for (const std::string& wire : ranks_.gather(own_measurements()))
    seconds = std::max(seconds, take_measurements(wire));
  for (member& each : members_) {
    each.window.seconds += seconds;
    each.window.is = is;
    if (each.is_due) each.policy->review(std::exchange(each.window, {}));
  }
  began_ = clock_now();
  idle_seconds_ = devices_.idle_seconds();
}

} // namespace dcl
