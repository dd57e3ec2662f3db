#include "runtime/studies/forecast/ledger.hpp"

namespace dcl::forecast {
namespace {

using kind = statement_tally::kind;

void add_to(step_runs& all, step_runs more) {
  all = {all.times + more.times, all.work + more.work, all.reads + more.reads,
         all.planned + more.planned};
}

double items_in(const planner::launch_request& request) {
  return items_of(request.sizes, group_box::whole(request.sizes));
}

double segments_in(const planner::step& planned) {
  std::size_t segments = 0;
  for (const planner::task& own : planned.tasks) {
    segments += 1 + own.inputs.sends.size() + own.inputs.receives.size() +
                own.results.sends.size() + own.results.receives.size();
  }
  return static_cast<double>(segments);
}

void multiply(tally& all, double scale) {
  const auto multiply_time = [&](time_split& time) { time.add(time_split(time), scale - 1); };
  for (double* figure : {&all.launches, &all.launches_planned, &all.bytes_sent, &all.file_bytes,
                         &all.busy_seconds, &all.halo_exchanges})
    *figure *= scale;
  multiply_time(all.time);
  for (statement_tally& one : all.statements) {
    for (double* figure : {&one.times, &one.items, &one.bytes, &one.busy_seconds}) *figure *= scale;
    for (clause_traffic& clause : one.clauses) clause.bytes *= scale;
    multiply_time(one.time);
  }
  for (rank_tally& one : all.ranks) {
    for (double* figure :
         {&one.bytes_sent, &one.messages_sent, &one.busy_seconds, &one.wait_seconds})
      *figure *= scale;
    for (auto& [peer, bytes] : one.sent_to) bytes *= scale;
  }
}

} // namespace

ledger::ledger(const dry_job& played, const planner::job_state& job, const commands::target& on)
    : played_(played), job_(job), target_(on) {
  found_.ranks.resize(played.sample.ranks().size());
}

std::size_t ledger::statement_at(kind is, spec_location where, const std::string& name) {
  const auto [known, is_new] =
      statement_numbers_.try_emplace({where.line, where.column, is, name}, statements_.size());
  if (is_new) {
    statements_.emplace_back();
    found_.statements.push_back({is, where, name});
  }
  return known->second;
}

void ledger::count(const std::shared_ptr<entry>& of, step_runs runs) {
  add_to(of->runs, runs);
  for (stretch* under_way : recording) add_to((*under_way)[of], runs);
}

void ledger::follow(std::size_t statement, buffer_id buffer, bool reads, bool writes) {
  if (!played_.wants_detail) return;
  if (const auto writer = last_writers_.find(buffer); reads && writer != last_writers_.end())
    found_.flows.insert({writer->second, statement, buffer});
  if (writes) last_writers_[buffer] = statement;
}

bool ledger::add(const std::shared_ptr<const planner::step>& planned, spec_location where) {
  const entry_key key{planned->id, where.line, where.column};
  auto known = entries_.find(key);
  const bool is_new = known == entries_.end();
  if (is_new) {
    settle_forgotten();
    known = entries_.emplace(key, std::make_shared<entry>(entry{planned})).first;
    found_.segments_planned += segments_in(*planned);
    if (planned->launch) {
      const planner::kernel_facts& kernel = job_[planned->launch->kernel];
      const std::size_t statement = statement_at(kind::launch, where, kernel.name);
      known->second->statement = statement;
      found_.statements[statement].operations = kernel.operations;
      statements_[statement] = {known->second, statements_[statement].steps_planned + 1};
    }
  }
  count(known->second, {1, 1, 1, is_new ? 1.0 : 0.0});
  for (const planner::buffer_use& use : planned->uses) {
    follow(known->second->statement, use.buffer, use.needs || !use.merges.empty(),
           use.writes || !use.merges.empty());
  }
  return is_new;
}

bool ledger::add_like_last(const planner::launch_request& request, spec_location where) {
  // The first few have their data from sources, and so send less than the rest.
  constexpr int64_t enough_planned = 4;
  const statement_state& state =
      statements_[statement_at(kind::launch, where, job_[request.kernel].name)];
  if (state.steps_planned < enough_planned) return false;
  count(state.last, {1, items_in(request) / items_in(*state.last->planned->launch), 0, 1});
  return true;
}

void ledger::add(kind is, spec_location where, const std::string& name, buffer_id buffer,
                 double bytes) {
  const std::size_t statement = statement_at(is, where, name);
  std::shared_ptr<entry>& only = statements_[statement].last;
  if (!only) only = std::make_shared<entry>(entry{nullptr, statement});
  count(only, {1, bytes});
  const bool writes = is == kind::load || is == kind::fill;
  if (buffer != buffer_id::none) follow(statement, buffer, !writes, writes);
  if (is == kind::load) loaded_.insert(buffer);
}

double ledger::launches_in(const stretch& done) {
  double launches = 0;
  for (const auto& [of, runs] : done)
    launches += of->planned && of->planned->launch ? runs.times : 0;
  return launches;
}

void ledger::repeat(const stretch& done, double times) {
  for (const auto& [of, runs] : done) count(of, {runs.times * times, runs.work * times});
}

void ledger::settle(const entry& done) {
  if (done.runs.times <= 0) return;
  if (done.planned) {
    // A step that only moves data belongs to no launch.
    statement_tally none;
    return account_for(*done.planned, done.runs, played_, job_, target_, loaded_,
                       done.planned->launch ? found_.statements[done.statement] : none, found_);
  }
  statement_tally& statement = found_.statements[done.statement];
  const double bytes = done.runs.work / done.runs.times / played_.placed.ranks();
  time_split each;
  if (statement.is == kind::store) {
    each.files = played_.priced.store(bytes);
    found_.file_bytes += done.runs.work;
  }
  if (statement.is == kind::value) each.values = played_.priced.value(bytes);
  statement.times = done.runs.times;
  statement.time.add(each, done.runs.times);
  found_.time.add(each, done.runs.times);
}

/// Those that nothing can count again are priced now, so that memory stays flat.
void ledger::settle_forgotten() {
  if (entries_.size() < 2 * entries_after_settling_ + 256) return;
  std::erase_if(entries_, [&](const auto& known) {
    if (known.second.use_count() > 1 || known.second->planned.use_count() > 1) return false;
    settle(*known.second);
    return true;
  });
  entries_after_settling_ = entries_.size();
}

tally ledger::close(double scale) {
  // In the order of planning, so that sums round in the same way every time.
  for (const auto& [key, done] : std::map(entries_.begin(), entries_.end())) settle(*done);
  for (const statement_state& state : statements_) {
    if (state.last && !state.last->planned) settle(*state.last);
  }
  if (scale != 1) multiply(found_, scale);
  return std::move(found_);
}

} // namespace dcl::forecast
