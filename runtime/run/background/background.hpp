// What the foreground has lent to the background, and when it must wait to get that back.
#pragma once

#include "runtime/run/background/background_line.hpp"
#include "runtime/run/policies/policy_set.hpp"

namespace dcl::background {

/// Every rank makes the same calls, apart from `after_step` and the two that go away. A block is
/// handed over in line with the steps, so the planner keeps its lead.
class background final : public session::session_part {
public:
  /// All three outlive it. `results` is null if the job has no output.
  background(session::device_session& foreground, const policies::policy_set& policies,
             output::output* results);

  /// As in `live_run`. Nothing reaches the output.
  void wind_down();
  /// Lets the save point be completed, if the job is saved there.
  void add_to(pipeline::pipeline::save_point& added);

  void go_away();
  void come_back();

  void add_progress(trace::progress_sample& to);
  /// After the last block, and before the rank's recorder is stopped.
  void add_activity();
  void add_figures(setup::run_figures& to);

private:
  struct lent_variable {
    std::shared_ptr<void> cell;
    int64_t last_block = 0;
  };

  bool run_block(const background_block& block, const session::block_body& body,
                 spec_location& where) override;
  void bring_back(buffer name) override;
  void wait_for(const void* cell) override;
  void store(const session::store_request& request) override;
  void end() override { wait_for_block(blocks_); }
  void after_step() override;
  bool holds_line(const std::string& line) override { return line_ && line_->holds_line(line); }
  void wait_for_block(int64_t block);

  session::device_session& foreground_;
  session::session& plan_;
  const policies::policy_set& policies_;
  output::output* results_;
  /// Null until a block is reached.
  std::unique_ptr<background_line> line_;
  int64_t blocks_ = 0;
  /// By name, the last block that names it.
  std::vector<int64_t> last_block_;
  /// By data, the version that the background has a copy of, or -1.
  std::vector<int64_t> version_lent_;
  std::map<const void*, lent_variable> variables_;
  /// The last block that writes each. "" stands for any.
  std::map<std::string, int64_t> datasets_;
};

} // namespace dcl::background
