#include "runtime/files/checkpoint/job_ending.hpp"

#include <array>
#include <chrono>

#include "core/errors.hpp"
#include "runtime/files/checkpoint/checkpoint_file.hpp"
#include "runtime/files/checkpoint/final_copy.hpp"
#include "runtime/files/checkpoint/lost_frames.hpp"
#include "runtime/files/checkpoint/resumption.hpp"

namespace dcl::checkpoint {

job_ending::job_ending(comm::network& ranks, const checkpoint_folder& folder,
                       const checkpoint_record& latest, bool is_recorded)
    : ranks_(ranks),
      folder_(folder),
      ended_{.identity = latest.identity, .segments = latest.segments},
      is_recorded_(is_recorded) {
  for (auto& [number, segment] : ended_.segments) segment.is_pinned |= !is_recorded;
}

void job_ending::record(const std::set<int64_t>& lost_segments,
                        std::optional<int64_t> last_segment) {
  for (const int64_t number : lost_segments) ended_.segments.erase(number);
  if (last_segment) {
    const std::filesystem::path path = output::segment_path(folder_.segments(), *last_segment);
    io::plain_file(path, io::plain_file::access::read).drop_cache();
    ended_.segments[*last_segment].contents = digest_together(ranks_, path).value_or(file_digest{});
  }
  if (ranks_.rank() != 0) return;
  folder_.check_lock();
  write_record(folder_.ending(), ended_);
  folder_.sync();
}

bool job_ending::publish(output::output& results, const std::set<int64_t>& lost_segments,
                         const std::function<bool(double)>& must_stop) {
  output::output_target& target = results.target();
  ended_.datasets = results.datasets();
  const std::optional<int64_t> last = results.seal();
  if (last) {
    const std::filesystem::path path = output::segment_path(folder_.segments(), *last);
    output::sync_on_all_nodes(ranks_, path);
    // No checkpoint needs the last segment, so it can be the output if it holds everything.
    if (output::segments_of(ended_.datasets) == std::set{*last} && target.stage_by_moving(path)) {
      target.publish(ended_.datasets);
      return true;
    }
  }
  if (!is_recorded_) record(lost_segments, last);

  final_copy copy(ranks_, folder_, ended_, results.parameters(), target);
  for (std::chrono::duration<double> longest{}; !copy.is_done();) {
    const auto began = std::chrono::steady_clock::now();
    copy.copy_round();
    longest = std::max<decltype(longest)>(longest, std::chrono::steady_clock::now() - began);
    std::array<int64_t, 1> stopping{must_stop(2 * longest.count()) ? 1 : 0};
    ranks_.sum(stopping);
    if (stopping[0] > 0 && !copy.is_done()) return false;
  }
  const bool is_moved = target.stage_by_moving(copy.draft());
  ensure(is_moved, "a draft lies beside its output");
  target.publish(copy.datasets());
  loss_ = describe_contents(ended_.datasets, copy.lost_segments());
  return true;
}

void job_ending::mark_finished(const std::string& output_path) const {
  if (ranks_.rank() != 0) return;
  write_record(folder_.finished(),
               {.identity = ended_.identity, .output = output_from(folder_, output_path)});
  folder_.discard_ending();
  for (const auto& [number, segment] : ended_.segments) {
    if (!segment.is_pinned)
      std::filesystem::remove(output::segment_path(folder_.segments(), number));
  }
}

} // namespace dcl::checkpoint
