// The writer, which takes one checkpoint at a time from its snapshot to its name, and reads it back
// before older ones are removed, while the job goes on.
#pragma once

#include <chrono>
#include <future>

#include "runtime/files/checkpoint/folder.hpp"
#include "runtime/files/checkpoint/snapshot.hpp"
#include "runtime/files/io/staged_file.hpp"
#include "runtime/platform/comm/xor_reduction.hpp"

namespace dcl::checkpoint {

/// Writing and syncing happen on other threads. Every call of MPI and HDF5 is made in these
/// functions, on the job's own.
class checkpoint_writer {
public:
  /// Collective. `latest` is the checkpoint that the job started from, or 0.
  checkpoint_writer(comm::network& ranks, const checkpoint_folder& folder, snapshot& taken,
                    int64_t latest, checkpoint_record record);

  /// Only the first rank knows the checksums of new segments, and how long writing took.
  [[nodiscard]] const checkpoint_record& record() const { return record_; }
  [[nodiscard]] int64_t latest() const { return latest_; }
  [[nodiscard]] bool is_idle() const { return stage_ == stage::idle; }

  /// Collective, when idle. When it returns, the checkpoint before has its name, and the snapshot
  /// is ready to be filled. Returns the buffers with their offsets.
  const std::vector<saved_buffer>& begin(std::vector<saved_buffer> buffers, bool is_last);
  /// `sealed` is the segment that is new since the checkpoint before.
  void write(const plan_position& place, const output::stored_datasets& datasets,
             std::optional<int64_t> sealed);
  /// Moves on if it can. It never waits, and never throws.
  void poll();
  /// These throw what has gone wrong in the background.
  void check() const;
  void wait();

  /// On the first rank, the seconds from each `begin` until its checkpoint had its name.
  std::vector<double> durations;

private:
  /// Every rank goes through them in this order, though some are work for the first alone.
  enum class stage : std::uint8_t {
    idle,
    writing,
    combining,
    naming,
    announcing,
    reading_back,
    comparing,
    removing,
    failed
  };

  /// Returns whether the stage has ended, in which case it starts the next.
  bool advance();
  void start_naming(const std::vector<std::uint32_t>& shares);
  /// `shares` are of the checksum of what was read back, if it was.
  void start_removing(std::optional<std::uint32_t> shares);
  bool has_first_rank_done();
  [[nodiscard]] double seconds_since_begin() const;

  comm::network& ranks_;
  const checkpoint_folder& folder_;
  snapshot& snapshot_;
  comm::xor_reduction checksums_;
  stage stage_ = stage::idle;
  std::future<std::vector<std::uint32_t>> own_shares_;
  std::future<void> first_ranks_work_;
  std::exception_ptr failure_;

  int64_t latest_;
  int64_t next_;
  checkpoint_record record_;
  std::vector<saved_buffer> buffers_;
  bool has_read_back_ = false;
  bool reads_back_ = false;
  std::optional<int64_t> sealed_;
  int64_t last_sealed_;
  /// With the checkpoint before, and what that needs.
  std::set<int64_t> kept_;
  std::set<int64_t> kept_segments_;
  std::optional<io::staged_file> draft_;
  std::chrono::steady_clock::time_point begun_;
};

} // namespace dcl::checkpoint
