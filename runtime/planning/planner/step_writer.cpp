#include "runtime/planning/planner/step_writer.hpp"

#include <atomic>

#include "runtime/planning/planner/patterns.hpp"
#include "runtime/planning/planner/transfers.hpp"

namespace dcl::planner {

step_writer::step_writer(job_state& job, planner_memory& memory, inspection& others)
    : job_(job), memory_(memory), others_(others) {
  for (const worker_id worker : job.local) written.tasks.push_back({worker});
}

ownership& step_writer::draft_of(buffer_id buffer) {
  std::shared_ptr<ownership>& draft = drafts_[buffer];
  if (draft) return *draft;
  if (job_.workers->size() > 1) written.before.push_back({buffer, job_[buffer].held});
  job_[buffer].held = draft = std::make_shared<ownership>(*job_[buffer].held);
  return *draft;
}

/// An owner cannot work out an inspected worker's elements, so it is sent the list.
void step_writer::tell_owners(buffer_id buffer, distribution& users) {
  if (users.is_known_everywhere()) return;
  std::vector<inspection::index_list> lists;
  for (const worker_id user : job_.local) {
    for (auto& [owner, elements] : job_[buffer].held->owners_of(users.of(user))) {
      if (owner != user) lists.push_back({user, owner, std::move(elements)});
    }
  }
  for (const inspection::index_list& arrived : others_.deliver(lists)) {
    dynamic_cast<listed_distribution&>(users).learn(arrived.from, arrived.elements);
  }
}

void step_writer::settle(buffer_id buffer, const regions::region& elements,
                         const std::shared_ptr<const distribution>& holders) {
  const buffer_state& state = job_[buffer];
  const regions::region loose = state.held->without_owner(elements);
  if (loose.empty()) return;
  for (task& planned : written.tasks) {
    const regions::region own = loose & holders->of(planned.worker);
    add_span(planned, buffer, own);
    add_source_reads(planned, buffer, *state.held, own);
  }
  draft_of(buffer).set_owners(holders, loose);
}

void step_writer::hold_whole(buffer_id buffer, worker_id holder, bool is_changed) {
  const regions::region& whole = job_[buffer].home->whole();
  if (job_.workers->size() == 1) {
    settle(buffer, whole);
    return add_span(written.tasks.front(), buffer, whole);
  }
  std::shared_ptr<distribution>& all = job_[buffer].on_one_worker[holder];
  if (!all)
    all = std::make_shared<listed_distribution>(regions_by_worker{{holder, whole}}, whole, true);
  read(buffer, all);
  if (is_changed) write(buffer, all);
}

void step_writer::read(buffer_id buffer, const std::shared_ptr<distribution>& needs) {
  tell_owners(buffer, *needs);
  for (task& planned : written.tasks) add_inputs(planned, buffer, *job_[buffer].held, *needs);
  if (const auto pattern = pattern_of_inputs(job_, buffer, *needs, written.tasks.front())) {
    for (task& planned : written.tasks) planned.inputs.collectives.push_back(*pattern);
  }
  draft_of(buffer).add_copies(needs);
}

void step_writer::hand_over(buffer_id buffer, worker_id reader, const regions::region& elements) {
  if (elements.empty()) return;
  draft_of(buffer).set_owners(
      std::make_shared<listed_distribution>(regions_by_worker{{reader, elements}}, elements, true),
      elements);
}

void step_writer::write(buffer_id buffer, const std::shared_ptr<distribution>& writes) {
  for (task& planned : written.tasks) add_span(planned, buffer, writes->of(planned.worker));
  draft_of(buffer).set_owners(writes, writes->whole());
}

void step_writer::write_again(buffer_id buffer,
                              const std::shared_ptr<distribution>& with_ghost_zones) {
  for (task& planned : written.tasks)
    add_span(planned, buffer, with_ghost_zones->of(planned.worker));
  draft_of(buffer).add_copies(with_ghost_zones);
}

void step_writer::merge(buffer_id buffer, const std::shared_ptr<distribution>& changed,
                        merge_rule rule) {
  tell_owners(buffer, *changed);
  for (task& planned : written.tasks)
    add_results(planned, buffer, *job_[buffer].held, *changed, rule);
  if (const auto pattern = pattern_of_results(job_, buffer, *changed, rule)) {
    for (task& planned : written.tasks) planned.results.collectives.push_back(*pattern);
  }
  draft_of(buffer).drop_copies(changed->whole());
}

std::shared_ptr<const step> step_writer::finish() {
  for (const auto& [buffer, draft] : drafts_) job_[buffer].held = memory_.unique(std::move(*draft));
  static std::atomic<std::uint64_t> last_id = 0;
  written.id = ++last_id;
  return std::make_shared<const step>(std::move(written));
}

} // namespace dcl::planner
