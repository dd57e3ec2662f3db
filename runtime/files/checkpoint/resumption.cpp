#include "runtime/files/checkpoint/resumption.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/errors.hpp"
#include "runtime/files/checkpoint/checkpoint_file.hpp"
#include "runtime/files/checkpoint/lost_frames.hpp"
#include "runtime/files/output/output.hpp"

namespace dcl::checkpoint {
namespace {

namespace fs = std::filesystem;

void refuse_another_job(const fs::path& path, const identity_changes& changes) {
  if (changes.refusals.empty()) return;
  throw input_error(
      fmt::format("{} is from another job: {}\n"
                  "To start afresh, remove its folder, or name another with --checkpoint.",
                  path.string(), fmt::join(changes.refusals, "; ")));
}

/// The two checkpoints share most of their segments, and each is read once.
class segment_checker {
public:
  segment_checker(comm::network& ranks, const checkpoint_folder& folder)
      : ranks_(ranks), folder_(folder) {}

  std::set<int64_t> damaged_among(const checkpoint_record& record) {
    std::set<int64_t> damaged;
    for (const int64_t segment : output::segments_of(record.datasets)) {
      const auto [known, is_new] = digests_.try_emplace(segment);
      if (is_new)
        known->second = digest_together(ranks_, output::segment_path(folder_.segments(), segment));
      if (known->second != record.segments.at(segment).contents) damaged.insert(segment);
    }
    return damaged;
  }

private:
  comm::network& ranks_;
  const checkpoint_folder& folder_;
  std::map<int64_t, std::optional<file_digest>> digests_;
};

std::string describe_damage(const checkpoint_folder& folder, const resumption& found) {
  std::vector<std::string> paths;
  paths.reserve(found.lost_segments.size());
  for (const int64_t segment : found.lost_segments)
    paths.push_back(output::segment_path(folder.segments(), segment));
  return fmt::format("{} {} missing or changed, and held {}", fmt::join(paths, ", "),
                     paths.size() == 1 ? "is" : "are",
                     describe_contents(found.record.datasets, found.lost_segments));
}

} // namespace

std::string output_from(const checkpoint_folder& folder, const std::string& output) {
  return output.empty() ? ""
                        : fs::proximate(fs::absolute(output), fs::absolute(folder.path())).string();
}

resumption find_resumption(comm::network& ranks, const checkpoint_folder& folder,
                           const job_description& job, const job_identity& now,
                           const std::string& output, bool accepts_loss,
                           const std::function<void(const std::string&)>& warn) {
  const auto passes = [&](const fs::path& path, const std::string& damage) {
    if (!damage.empty())
      warn(
          fmt::format("dcl: warning: {} is damaged, and is not used: {}\n", path.string(), damage));
    return damage.empty();
  };
  if (folder.has_finished && passes(folder.finished(), damage_to(ranks, folder.finished()))) {
    const checkpoint_record record = read_record(folder.finished());
    const identity_changes changes = changes_between(record.identity, now, job);
    refuse_another_job(folder.finished(), changes);
    const bool is_there = ranks.rank() == 0 && record.output == output_from(folder, output) &&
                          (output.empty() || fs::exists(output));
    if (changes.raised.empty() && ranks.broadcast(is_there ? "there" : "") == "there") {
      if (is_there && !output.empty() &&
          fs::last_write_time(output) > fs::last_write_time(folder.finished())) {
        warn(
            fmt::format("dcl: warning: {} has been changed since the job wrote it. Remove it to "
                        "have it made again\n",
                        output));
      }
      return {true};
    }
  }

  if (folder.is_ending && passes(folder.ending(), damage_to(ranks, folder.ending()))) {
    checkpoint_record record = read_record(folder.ending());
    const identity_changes changes = changes_between(record.identity, now, job);
    refuse_another_job(folder.ending(), changes);
    // Its segments are checked as they are copied, so that no run spends its time on all of them.
    if (changes.raised.empty()) return {.is_ending = true, .record = std::move(record)};
  }

  segment_checker segments(ranks, folder);
  std::vector<resumption> usable;
  std::string passed_exit;
  for (const int64_t number : folder.checkpoints) {
    const fs::path path = folder.checkpoint(number);
    if (!passes(path, damage_to(ranks, path))) continue;
    checkpoint_record record = read_record(path);
    const identity_changes changes = changes_between(record.identity, now, job);
    refuse_another_job(path, changes);
    const auto is_behind = [&](const auto& raised) {
      const auto exit = record.exits.find(raised.first);
      return exit != record.exits.end() && exit->second != number;
    };
    if (const auto behind = std::ranges::find_if(changes.raised, is_behind);
        behind != changes.raised.end()) {
      passed_exit =
          fmt::format(" from before the end of the loop that '{}' bounds", behind->second);
      continue;
    }
    for (const auto& [loop, parameter] : changes.raised) record.exits.erase(loop);
    std::set<int64_t> lost = segments.damaged_among(record);
    usable.push_back(
        {.checkpoint = number, .record = std::move(record), .lost_segments = std::move(lost)});
    if (usable.back().lost_segments.empty()) break;
  }
  if (!usable.empty()) {
    const auto best = std::ranges::min_element(
        usable, {}, [](const resumption& one) { return one.lost_segments.size(); });
    for (auto newer = usable.begin(); newer != best; ++newer)
      passes(folder.checkpoint(newer->checkpoint), describe_damage(folder, *newer));
    if (best->lost_segments.empty()) return std::move(*best);
    if (!accepts_loss) {
      throw run_error(
          fmt::format("{}\nNothing has been deleted. Restore it from a backup, or go on without "
                      "those values with --accept-lost-frames.",
                      describe_damage(folder, *best)));
    }
    warn(fmt::format("dcl: warning: {}\n", describe_damage(folder, *best)));
    return std::move(*best);
  }
  if (folder.checkpoints.empty()) return {};
  throw run_error(
      fmt::format("{} has no good checkpoint{}\nNothing has been deleted. To start afresh, remove "
                  "the folder, or name another with --checkpoint.",
                  folder.path().string(), passed_exit));
}

} // namespace dcl::checkpoint
