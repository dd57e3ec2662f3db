// A session's checkpoints: going on from one, deciding when to save, and saving.
#pragma once

#include "runtime/files/checkpoint/restored_source.hpp"
#include "runtime/files/checkpoint/resumption.hpp"
#include "runtime/files/checkpoint/schedule.hpp"
#include "runtime/files/checkpoint/writer.hpp"
#include "runtime/files/output/output.hpp"
#include "runtime/run/background/background.hpp"

namespace dcl::live {

/// Every rank makes the same calls in the same order.
class checkpoints final : session::session_part {
public:
  /// Locks the folder, and finds what to go on from. Throws `run_ended` for a job that has
  /// finished.
  explicit checkpoints(session::device_session& on);
  ~checkpoints() override;

  [[nodiscard]] output::segmented_output output_so_far() const;
  /// Restores the buffers, and from now on acts at the pipeline's save points. A save point at
  /// which the job stops throws `run_ended`. Either is null if the job has none.
  void start(output::output* results, background::background* behind);
  /// Whether an earlier run has left only `finish` to do, with no `start`.
  [[nodiscard]] bool is_ending() const { return is_ending_; }
  /// After the last save point: gives the output its name and records that the job is done, unless
  /// it has to stop while it copies the segments.
  setup::run_figures::outcome finish(output::output* results);
  void add_figures(setup::run_figures& to) const;

private:
  [[nodiscard]] double now() const;
  [[nodiscard]] std::string output_path() const;
  void between_passes() override;
  void restore();
  void poll(double time);
  void pass(const pipeline::pipeline::save_point& reached);
  void save(const pipeline::pipeline::save_point& reached, bool is_last);

  comm::network& ranks_;
  const setup::declarations& declared_;
  const setup::checkpoint_settings& settings_;
  executor::executor& executor_;
  pipeline::pipeline& steps_;
  setup::observer& observer_;
  session::session& plan_;
  output::output* output_ = nullptr;
  background::background* background_ = nullptr;

  /// By name.
  std::vector<checkpoint::saved_buffer> buffers_;
  int64_t bytes_;
  checkpoint::checkpoint_folder folder_;
  comm::agreement agreement_;
  checkpoint::snapshot snapshot_;
  std::optional<checkpoint::checkpoint_writer> writer_;
  std::optional<checkpoint::checkpoint_schedule> schedule_;
  std::set<int64_t> lost_segments_;
  bool has_resumed_ = false;
  bool is_ending_ = false;
  bool has_stopped_in_copy_ = false;
  bool is_saving_ = false;
  double next_poll_ = 0;
  std::vector<double> pauses_;

  /// By data: what gives its restored values, and where the latest checkpoint has them.
  std::vector<std::shared_ptr<checkpoint::restored_source>> restored_;
  std::vector<int64_t> latest_offsets_;
};

} // namespace dcl::live
