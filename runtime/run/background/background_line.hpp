// The blocks that have been handed to the background, from their snapshots to their output.
#pragma once

#include "runtime/files/output/output.hpp"
#include "runtime/run/background/background_turns.hpp"
#include "runtime/run/background/block_runner.hpp"
#include "runtime/run/background/snapshots.hpp"

namespace dcl::background {

/// Blocks run in order, and are numbered from 1. Ranks run one at moments of their own, but all add
/// it and *retire* it at the same points of the foreground. Only then does it touch the output.
class background_line {
public:
  struct block {
    block_runner::setting given;
    session::block_body body;
    double share = 0;
    bool prints = false;
  };

  /// Collective. Both outlive it, and `results` is null if the job has no output.
  background_line(session::device_session& foreground, output::output* results);

  /// Takes the snapshots, after the foreground's steps so far. It first retires the oldest block,
  /// if there are too many.
  void add(block added);
  /// And all those before it that have been added.
  void retire(int64_t number);
  /// Or until one cannot go on without the output.
  void wait_for_ends() {
    turns_.wait_until([&] { return ended_ == blocks_.size() || runner_.is_full; });
  }
  /// The buffer's memory goes to the foreground. No block that is left names it.
  pipeline::pipeline::save_point::buffer take_back(buffer name);

  void between_steps();
  /// Whether the line must wait for a block's, in which case it is printed after that.
  bool holds_line(const std::string& line);

  [[nodiscard]] background_turns& turns() { return turns_; }
  [[nodiscard]] block_runner& inside() { return runner_; }

private:
  struct handed_block : block {
    std::vector<snapshot_memory> memory{};
    std::vector<std::string> lines_after{};
    std::vector<captured_write> writes{};
  };

  void run_next();
  void commit(std::vector<captured_write> writes);
  void note_share();

  comm::network& ranks_;
  output::output* output_;
  setup::observer& observer_;
  background_turns turns_;
  block_runner runner_;
  snapshots snapshots_;
  /// Those that have not been retired. The first few may have ended.
  std::deque<handed_block> blocks_;
  std::size_t ended_ = 0;
  int64_t retired_ = 0;
  bool has_writes_waiting_ = false;
};

} // namespace dcl::background
