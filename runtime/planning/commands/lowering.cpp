#include "runtime/planning/commands/lowering.hpp"

#include <algorithm>

#include "runtime/planning/commands/device_round_writer.hpp"
#include "runtime/planning/commands/exchange_writer.hpp"
#include "runtime/planning/planner/overlap.hpp"

namespace dcl::commands {
namespace {

using layouts = std::vector<message_layout>;

layouts lay_out(std::span<const planner::task> tasks, planner::exchange planner::task::*which,
                const target& on) {
  layouts all;
  if (std::ranges::all_of(tasks, &planner::exchange::empty, which)) return all;
  for (const planner::task& own : tasks) all.emplace_back(own.*which, own.worker, all.size(), on);
  return all;
}

std::size_t rounds_in(const layouts& all) {
  std::size_t most = 0;
  for (const message_layout& own : all) most = std::max(most, own.rounds.size());
  return most;
}

/// Writes the phases of one step, each for all the rank's workers.
class step_lowering {
public:
  step_lowering(const laid_out_step& current, const target& on) : step_(current), target_(on) {
    list.moves_data = !current.inputs.empty() || !current.results.empty();
  }

  void load_sources() {
    std::size_t source = 0;
    for (std::size_t w = 0; w < step_.tasks.size(); ++w) {
      for (const planner::source_read& read : step_.tasks[w].source_reads)
        list.add(w, load{read.buffer, read.elements, source++});
    }
    list.moves_data = list.moves_data || source > 0;
  }

  /// With nothing beside the exchange.
  void fetch_inputs(inputs_state inputs) {
    if (inputs == inputs_state::not_started) run_exchange(step_.inputs);
    if (inputs == inputs_state::in_flight) finish_exchange(step_.inputs, true);
  }

  void prepare_results() {
    for (std::size_t w = 0; w < step_.results.size(); ++w)
      exchange_writer(step_.results[w], w, target_, false, list)
          .prepare_results(step_.tasks[w].results);
  }

  void return_results() { run_exchange(step_.results); }

  /// Divides the parts so that their interiors can run during the exchange of `other`'s inputs.
  /// Returns whether any has an interior. If not, each part is one edge.
  bool divide_parts(const laid_out_step* other) {
    pieces_.clear();
    if (!step_.planned.launch) return false;
    const planner::launch_request& request = *step_.planned.launch;
    const double work_of_group = target_.operations[index_of(request.kernel)] *
                                 static_cast<double>(request.sizes.items_in_group());
    const bool may_overlap = other != nullptr && !other->inputs.empty() && step_.results.empty();
    for (std::size_t w = 0; w < step_.tasks.size(); ++w) {
      const group_box& part = step_.tasks[w].part;
      const double work = static_cast<double>(part.count()) * work_of_group;
      pieces_.push_back(may_overlap && step_.tasks[w].guarded.empty() &&
                                work >= target_.least_work_to_overlap
                            ? pieces_of(step_.planned, part, other->tasks[w].inputs,
                                        static_cast<int>(target_.workers.size()))
                            : planner::part_pieces{{}, {part}});
    }
    return std::ranges::any_of(pieces_,
                               [](const planner::part_pieces& of) { return !of.interior.empty(); });
  }

  void launch_edges() {
    for (std::size_t w = 0; w < pieces_.size(); ++w) {
      if (step_.tasks[w].part.empty() || pieces_[w].edges.empty()) continue;
      list.add(w, launch{pieces_[w].edges, !pieces_[w].interior.empty()});
      // The host may next wait for another of its devices.
      if (pieces_.size() > 1 && !step_.planned.has_one_worker && !target_.has_graphs[w])
        list.add(w, flush{stream_id::compute});
    }
  }

  void launch_interiors() {
    for (std::size_t w = 0; w < pieces_.size(); ++w) {
      if (pieces_[w].interior.empty()) continue;
      list.add(w, launch{{pieces_[w].interior}, true});
      list.add(w, flush{stream_id::compute});
    }
  }

  /// A GPU gets its interior first, so that it is never idle. On a CPU, the interior would take the
  /// cores that starting the exchange needs.
  void start_beside_interiors(const layouts& started) {
    const bool starts_first = std::ranges::count(target_.is_host_addressable, true) > 0;
    pack_sends(started, true);
    if (!starts_first) launch_interiors();
    start(started, true);
    if (!starts_first) return;
    list.add(0, progress{});
    launch_interiors();
  }

  void finish_exchange(const layouts& started, bool overlaps) {
    if (started.empty()) return;
    for_each_writer(started, overlaps, &exchange_writer::forward_pieces);
    list.add(0, await_messages{});
    for_each_writer(started, overlaps, &exchange_writer::deliver);
    // Each pair of workers takes its rounds in order, so none waits for a later one.
    for (std::size_t round = 0; round < rounds_in(started); ++round) {
      if (round > 0) {
        for_each_in_round(started, round, false, &device_round_writer::pack_sends);
        for_each_in_round(started, round, false, &device_round_writer::start);
        list.add(0, await_messages{});
      }
      for_each_in_round(started, round, overlaps && round == 0, &device_round_writer::deliver);
      list.add(0, await_messages{});
    }
  }

  command_list list;

private:
  void for_each_writer(const layouts& all, bool overlaps, void (exchange_writer::*phase)()) {
    for (std::size_t w = 0; w < all.size(); ++w) {
      exchange_writer writer(all[w], w, target_, overlaps, list);
      (writer.*phase)();
    }
  }

  void for_each_in_round(const layouts& all, std::size_t round, bool overlaps,
                         void (device_round_writer::*phase)()) {
    for (std::size_t w = 0; w < all.size(); ++w) {
      if (round >= all[w].rounds.size()) continue;
      device_round_writer writer(all[w].rounds[round], w, overlaps, list);
      (writer.*phase)();
    }
  }

  void pack_sends(const layouts& all, bool overlaps) {
    for_each_in_round(all, 0, overlaps, &device_round_writer::pack_sends);
    for_each_writer(all, overlaps, &exchange_writer::pack_sends);
  }

  void start(const layouts& all, bool overlaps) {
    for_each_in_round(all, 0, overlaps, &device_round_writer::start);
    for_each_writer(all, overlaps, &exchange_writer::start);
    for (const message_layout& own : all)
      list.crossings.insert(list.crossings.end(), own.crossings.begin(), own.crossings.end());
  }

  void run_exchange(const layouts& all) {
    pack_sends(all, false);
    start(all, false);
    finish_exchange(all, false);
  }

  const laid_out_step& step_;
  const target& target_;
  /// By local id. Empty for a step with no launch.
  std::vector<planner::part_pieces> pieces_;
};

} // namespace

laid_out_step::laid_out_step(const planner::step& planned, std::span<const planner::task> tasks,
                             const target& on)
    : planned(planned),
      tasks(tasks),
      inputs(lay_out(tasks, &planner::task::inputs, on)),
      results(lay_out(tasks, &planner::task::results, on)) {}

command_list lower(const laid_out_step& current, inputs_state inputs, const laid_out_step* next,
                   const target& on) {
  step_lowering lowered(current, on);
  lowered.load_sources();
  if (lowered.divide_parts(next)) {
    lowered.fetch_inputs(inputs);
    lowered.launch_edges();
    lowered.start_beside_interiors(next->inputs);
    lowered.list.starts_next = lowered.list.moves_data = true;
  } else if (lowered.divide_parts(inputs != inputs_state::delivered ? &current : nullptr)) {
    inputs == inputs_state::in_flight ? lowered.launch_interiors()
                                      : lowered.start_beside_interiors(current.inputs);
    lowered.finish_exchange(current.inputs, true);
    lowered.launch_edges();
  } else {
    lowered.fetch_inputs(inputs);
    lowered.prepare_results();
    lowered.launch_edges();
    lowered.return_results();
  }
  return std::move(lowered.list);
}

command_list lower_for_runner(const laid_out_step& current, inputs_state inputs, const target& on) {
  step_lowering lowered(current, on);
  lowered.load_sources();
  lowered.fetch_inputs(inputs);
  lowered.prepare_results();
  lowered.list.add(0, delegate{!current.results.empty()});
  lowered.return_results();
  return std::move(lowered.list);
}

command_list lower_inputs(const laid_out_step& current, inputs_state inputs, const target& on) {
  step_lowering lowered(current, on);
  lowered.fetch_inputs(inputs);
  return std::move(lowered.list);
}

} // namespace dcl::commands
