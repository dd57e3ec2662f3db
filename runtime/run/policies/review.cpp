#include "runtime/run/policies/review.hpp"

#include <utility>

#include "core/archive.hpp"

namespace dcl::policies {

bool reviewer::admit(planner::launch_request& /*request*/,
                     const std::vector<std::byte>& /*arguments*/) {
  bool is_any_due = false;
  for (member& each : members_) is_any_due |= each.is_due = each.policy->is_review_due();
  if (is_any_due) review_due(review_window::occasion::due);
  return true;
}

void reviewer::review_all(review_window::occasion is) {
  for (member& each : members_) each.is_due = true;
  review_due(is);
}

struct reviewer::measurements {
  struct of_worker {
    worker_id id{};
    double busy_seconds = 0;
    std::vector<review_window::work> by_kernel{};
    auto members() { return std::tie(id, busy_seconds, by_kernel); }
  };

  double seconds = 0;
  std::vector<of_worker> workers{};
  /// One for each policy that is due.
  std::vector<std::string> figures{};
  auto members() { return std::tie(seconds, workers, figures); }
};

reviewer::measurements reviewer::own_measurements() {
  measurements own{trace::seconds_since(began_) - (devices_.idle_seconds() - idle_seconds_)};
  const std::vector<worker_id>& local = devices_.workers().local;
  std::vector<trace::kernel_totals> now = devices_.kernels_by_device();
  totals_.resize(now.size());
  for (std::size_t id = 0; id < local.size(); ++id) {
    own.workers.push_back(
        {local[id], trace::sum_of(now[id]).seconds - trace::sum_of(totals_[id]).seconds});
    for (const planner::kernel_facts& kernel : steps_.state().kernels) {
      const trace::kernel_total& before = totals_[id][kernel.name];
      const trace::kernel_total& after = now[id][kernel.name];
      own.workers.back().by_kernel.push_back(
          {after.items - before.items, after.seconds - before.seconds});
    }
  }
  totals_ = std::move(now);
  for (const member& each : members_) {
    if (each.is_due) own.figures.push_back(each.policy->own_figures());
  }
  return own;
}

void reviewer::add_to_windows(const measurements& of_rank) {
  auto figures = of_rank.figures.begin();
  for (member& each : members_) {
    for (const auto& [id, busy_seconds, by_kernel] : of_rank.workers) {
      each.window.busy_seconds[index_of(id)] += busy_seconds;
      for (std::size_t kernel = 0; kernel < by_kernel.size(); ++kernel) {
        each.window.done[kernel][index_of(id)].items += by_kernel[kernel].items;
        each.window.done[kernel][index_of(id)].seconds += by_kernel[kernel].seconds;
      }
    }
    if (each.is_due) each.window.figures.push_back(*figures++);
  }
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
  for (const auto& of_rank :
       restored_each<measurements>(ranks_.gather(saved(own_measurements())))) {
    seconds = std::max(seconds, of_rank.seconds);
    add_to_windows(of_rank);
  }
  for (member& each : members_) {
    each.window.seconds += seconds;
    each.window.is = is;
    if (each.is_due) each.policy->review(std::exchange(each.window, {}));
  }
  began_ = trace::clock_now();
  idle_seconds_ = devices_.idle_seconds();
}

} // namespace dcl::policies
