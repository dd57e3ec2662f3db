// What the foreground has lent to the background, and when it must wait to get that back.
#pragma once

#include "runtime/session/plan_state.hpp"
#include "runtime/session/run_figures.hpp"
#include "runtime/session/session.hpp"

namespace dcl {

class background_line;
class output;

/// Every rank makes the same calls, apart from `between_steps` and the two that go away. A block is
/// handed over in line with the steps, so the planner keeps its lead.
class background {
public:
  /// `data_of` and `is_away` are the session's. All outlive this.
  struct foreground {
    network& ranks;
    executor& devices;
    pipeline& steps;
    std::vector<buffer_id>& data_of;
    std::vector<std::uint8_t>& is_away;
    /// Null if the job has none.
    output* results;
  };

  background(const foreground& of, const declarations& declared, observer& listener);
  background(const background&) = delete;
  background& operator=(const background&) = delete;
  ~background();

  /// `shares` are the weights for its launches.
  void add(const background_block& block, session::block_body body,
           std::shared_ptr<const team> shares);
  void bring_back(buffer name);
  void wait_for_variable(const void* cell);
  void wait_for_dataset(const std::string& name);
  void wait_for_all() { wait_for(blocks_); }
  /// As in `live_session`. Nothing reaches the output.
  void wind_down();
  /// Lets the mark be completed, if the job is saved there.
  void add_to(pipeline::mark& added, const plan_state& state);

  void between_steps();
  void go_away();
  void come_back();

  void add_progress(progress_sample& to);
  /// After the last block, and before the rank's recorder is stopped.
  void add_activity();
  void add_figures(run_figures& to);

private:
  struct lent_variable {
    std::shared_ptr<void> cell;
    int64_t last_block = 0;
  };

  void wait_for(int64_t block);

  foreground of_;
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

} // namespace dcl
