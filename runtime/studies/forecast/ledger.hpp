// The ledger, which counts what a dry run does. A step that is replayed costs one look-up, and is
// priced only once.
#pragma once

#include <unordered_map>

#include "runtime/studies/forecast/step_accounts.hpp"

namespace dcl::forecast {

class ledger {
  struct entry;

public:
  /// What a stretch of the job did, so that it can be counted again.
  using stretch = std::map<std::shared_ptr<entry>, step_runs>;

  /// All three outlive it.
  ledger(const dry_job& played, const planner::job_state& job, const commands::target& on);

  /// Returns whether the step is new at this place.
  bool add(const std::shared_ptr<const planner::step>& planned, spec_location where);
  /// Counts a launch as one like the last at its place, unless too few have been planned there.
  bool add_like_last(const planner::launch_request& request, spec_location where);
  /// Any other statement, on this many bytes of a buffer that it calls `name`.
  void add(statement_tally::kind is, spec_location where, const std::string& name, buffer_id buffer,
           double bytes);

  /// Each is told of everything that is added.
  std::vector<stretch*> recording;
  static double launches_in(const stretch& done);
  /// `times` may be negative, to take some back.
  void repeat(const stretch& done, double times);

  /// Multiplies everything, for a job that was not followed to its end.
  tally close(double scale);

private:
  struct entry {
    /// Null for a statement that is not a launch, whose `work` is then its bytes.
    std::shared_ptr<const planner::step> planned;
    std::size_t statement = 0;
    step_runs runs{};
  };
  struct statement_state {
    std::shared_ptr<entry> last;
    int64_t steps_planned = 0;
  };
  using entry_key = std::tuple<std::uint64_t, int, int>;
  using statement_key = std::tuple<int, int, statement_tally::kind, std::string>;
  struct entry_hash {
    std::size_t operator()(const entry_key& key) const {
      return std::get<0>(key) * 1000003 + std::get<1>(key);
    }
  };

  std::size_t statement_at(statement_tally::kind is, spec_location where, const std::string& name);
  void count(const std::shared_ptr<entry>& of, step_runs runs);
  void follow(std::size_t statement, buffer_id buffer, bool reads, bool writes);
  void settle(const entry& done);
  void settle_forgotten();

  const dry_job& played_;
  const planner::job_state& job_;
  const commands::target& target_;
  tally found_;
  std::unordered_map<entry_key, std::shared_ptr<entry>, entry_hash> entries_;
  std::size_t entries_after_settling_ = 0;
  std::map<statement_key, std::size_t> statement_numbers_;
  std::vector<statement_state> statements_;
  std::map<buffer_id, std::size_t> last_writers_;
  std::set<buffer_id> loaded_;
};

} // namespace dcl::forecast
