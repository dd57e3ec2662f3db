#include "runtime/studies/forecast/step_accounts.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/planning/planner/ghost_zones.hpp"
#include "runtime/studies/forecast/clauses.hpp"
#include "runtime/studies/forecast/command_costs.hpp"

namespace dcl::forecast {
namespace {

class step_accounts {
public:
  step_accounts(const planner::step& planned, step_runs runs, const dry_job& played,
                const planner::job_state& job, const commands::target& on,
                statement_tally& statement, tally& into)
      : planned_(planned),
        runs_(runs),
        played_(played),
        job_(job),
        target_(on),
        statement_(statement),
        into_(into) {}

  /// The total counts at the parts, which know their own needs and are alike, and not at the
  /// owners. So it holds up best where only some ranks are planned.
  void add_bytes() {
    for (std::size_t i = 0; i < planned_.tasks.size(); ++i) {
      const planner::task& own = planned_.tasks[i];
      const double times = runs_.times * played_.sample.weight(i);
      double bytes = 0;
      for (const auto* messages : {&own.inputs.receives, &own.results.sends}) {
        for (const planner::message& next : *messages) {
          bytes += bytes_of(next);
          for (const planner::segment& carried : next.segments)
            statement_.travelling.insert(carried.buffer);
        }
      }
      statement_.bytes += times * bytes;
      into_.bytes_sent += times * bytes;
      if (played_.wants_detail && bytes > 0 && planned_.launch) add_clauses(own, times);
      add_sends(own.inputs, into_.ranks[i]);
      add_sends(own.results, into_.ranks[i]);
    }
  }

  void add_source_reads(const std::set<buffer_id>& loaded) {
    time_split slowest;
    for (std::size_t i = 0; i < planned_.tasks.size(); ++i) {
      time_split time;
      for (const planner::source_read& read : planned_.tasks[i].source_reads) {
        const double bytes = bytes_of(read.buffer, read.elements);
        if (loaded.contains(read.buffer))
          into_.file_bytes += runs_.reads * played_.sample.weight(i) * bytes;
        time.files +=
            loaded.contains(read.buffer) ? played_.priced.load(bytes) : played_.priced.fill(bytes);
      }
      if (time.files > slowest.files) slowest = time;
    }
    into_.time.add(slowest, runs_.reads);
  }

  void add_time() {
    const double per_item = planned_.launch ? add_launch() : 0;
    const auto [inputs, results] = traffic();
    // One part stands for all.
    const auto [hiding, pieces] =
        played_.basis.on ? launch_order_of(planned_, usual_task(), target_) : launch_order{};
    time_split slowest;
    std::vector<double> working;
    for (std::size_t i = 0; i < planned_.tasks.size(); ++i) {
      const group_box& part = planned_.tasks[i].part;
      time_split time;
      if (!part.empty()) {
        time.kernels = per_item * items_of(planned_.launch->sizes, part) * runs_.work / runs_.times;
        time.launching = played_.priced.launching(time.kernels, pieces);
      }
      const auto [seconds, can_hide] = played_.priced.exchange(inputs[i]);
      time.transfers = seconds - std::min(can_hide, hiding * time.kernels) +
                       played_.priced.exchange(results[i]).seconds;
      if (time.total() > slowest.total()) slowest = time;
      into_.lacks_link = into_.lacks_link || !played_.priced.has_links_for(inputs[i]) ||
                         !played_.priced.has_links_for(results[i]);
      into_.ranks[i].busy_seconds += runs_.times * time.kernels;
      const double busy = runs_.times * time.kernels * played_.sample.weight(i);
      statement_.busy_seconds += busy;
      into_.busy_seconds += busy;
      working.push_back(time.kernels + time.launching);
    }
    for (std::size_t i = 0; i < working.size(); ++i)
      into_.ranks[i].wait_seconds += runs_.times * (slowest.total() - working[i]);
    if (planned_.launch)
      slowest.planning = played_.priced.planning(slowest.total()) * runs_.planned / runs_.times;
    statement_.time.add(slowest, runs_.times);
    into_.time.add(slowest, runs_.times);
  }

private:
  /// The very middle would be on the edge of a grid of parts.
  [[nodiscard]] const planner::task& usual_task() const {
    return planned_.tasks[planned_.tasks.size() * 3 / 7];
  }

  [[nodiscard]] double bytes_of(buffer_id buffer, const regions::region& elements) const {
    return static_cast<double>(elements.count()) * static_cast<double>(job_[buffer].element_bytes);
  }

  [[nodiscard]] double bytes_of(const planner::message& whole) const {
    double bytes = 0;
    for (const planner::segment& carried : whole.segments)
      bytes += bytes_of(carried.buffer, carried.elements);
    return bytes;
  }

  void add_sends(const planner::exchange& planned, rank_tally& rank) const {
    for (const planner::message& next : planned.sends) {
      const double bytes = runs_.times * bytes_of(next);
      rank.bytes_sent += bytes;
      rank.messages_sent += runs_.times;
      if (played_.wants_detail) rank.sent_to[static_cast<int>(next.peer)] += bytes;
    }
  }

  void add_clauses(const planner::task& own, double times) {
    const planner::kernel_facts& kernel = job_[planned_.launch->kernel];
    const std::vector<double> bytes = bytes_by_access(job_, *planned_.launch, own);
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      if (bytes[i] == 0) continue;
      const clauses::access& cause = kernel.function->accesses[i];
      // A kernel of dcl's own, or with no meta-function, has no clause but its statement.
      const clause_traffic clause{cause.where.line > 0 ? cause.where : statement_.where,
                                  kernel.parameter_names[cause.parameter], cause.mode};
      std::vector<clause_traffic>& known = statement_.clauses;
      auto same = std::ranges::find_if(known, [&](const clause_traffic& other) {
        return other.where.line == clause.where.line && other.parameter == clause.parameter &&
               other.mode == clause.mode;
      });
      if (same == known.end()) same = known.insert(same, clause);
      same->bytes += times * bytes[i];
    }
  }

  /// Returns the seconds for a work-item.
  double add_launch() {
    const geometry& sizes = planned_.launch->sizes;
    double items = 0;
    for (const planner::task& own : planned_.tasks) items += items_of(sizes, own.part);
    if (!played_.sample.is_all()) items = items_of(sizes, group_box::whole(sizes));
    statement_.times += runs_.times;
    statement_.items += runs_.work * items;
    statement_.cut_dimensions |= planned_.cut_dimensions;
    into_.launches += runs_.times;
    into_.ghost_depth = std::max(into_.ghost_depth, planned_.ghost_depth);
    add_halo_exchange();
    into_.launches_planned += runs_.planned;
    const std::optional<double> per_item = played_.priced.seconds_per_item(statement_.name);
    if (!per_item) into_.unpriced.insert(statement_.name);
    return per_item.value_or(0);
  }

  void add_halo_exchange() {
    const planner::task& own = usual_task();
    if (own.inputs.empty() || own.part.empty() || !own.results.empty()) return;
    into_.halo_exchanges += runs_.times;
    into_.halo_growth =
        std::max(into_.halo_growth,
                 planner::growth_of(planned_.launch->sizes, own.part, planned_.cut_dimensions));
  }

  /// By task, before and after the launch. With no machine, nothing has a price.
  [[nodiscard]] std::array<std::vector<rank_traffic>, 2> traffic() const {
    std::array<std::vector<rank_traffic>, 2> all;
    for (const planner::task& own : planned_.tasks) {
      const auto [inputs, results] = played_.basis.on
                                         ? traffic_of(planned_, own, target_, played_.placed)
                                         : std::array<rank_traffic, 2>{};
      all[0].push_back(inputs);
      all[1].push_back(results);
    }
    for (std::vector<rank_traffic>& of_exchange : all) share_links(of_exchange);
    return all;
  }

  /// Where a node's middle is among the planned ranks, the others are taken to send as little as
  /// any of those.
  void share_links(std::vector<rank_traffic>& all) const {
    const placement& placed = played_.placed;
    const std::vector<int>& ranks = played_.sample.ranks();
    for (std::size_t first = 0, end = 0; first < all.size(); first = end) {
      const int node = placed.node_of(ranks[first]);
      double out = 0;
      double in = 0;
      double least = HUGE_VAL;
      for (; end < all.size() && placed.node_of(ranks[end]) == node; ++end) {
        out += all[end].far.out.bytes;
        in += all[end].far.in.bytes;
        least = std::min(least, all[end].far.bytes());
      }
      const auto planned = static_cast<int>(end - first);
      const double others = planned >= 3 ? least * (placed.ranks_on(node) - planned) : 0;
      for (std::size_t i = first; i < end; ++i) all[i].bytes_of_node = std::max(out, in) + others;
    }
  }

  const planner::step& planned_;
  step_runs runs_;
  const dry_job& played_;
  const planner::job_state& job_;
  const commands::target& target_;
  statement_tally& statement_;
  tally& into_;
};

} // namespace

double items_of(const geometry& sizes, const group_box& groups) {
  return static_cast<double>(groups.count()) *
         static_cast<double>(sizes.local[0] * sizes.local[1] * sizes.local[2]);
}

void account_for(const planner::step& planned, step_runs runs, const dry_job& played,
                 const planner::job_state& job, const commands::target& on,
                 const std::set<buffer_id>& loaded, statement_tally& statement, tally& into) {
  step_accounts accounts(planned, runs, played, job, on, statement, into);
  accounts.add_bytes();
  accounts.add_source_reads(loaded);
  accounts.add_time();
}

} // namespace dcl::forecast
