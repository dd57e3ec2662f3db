#include "runtime/checkpoint/resumption.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/errors.hpp"
#include "runtime/checkpoint/checkpoint_file.hpp"
#include "runtime/storage/output.hpp"

namespace dcl {
namespace {

namespace fs = std::filesystem;

void refuse_another_job(const fs::path& path, const identity_changes& changes) {
  if (changes.refusals.empty()) return;
  throw input_error(
      fmt::format("{} is from another job: {}\n"
                  "To start afresh, remove its folder, or name another with --checkpoint.",
                  path.string(), fmt::join(changes.refusals, "; ")));
}

std::string damage_to_segments(network& ranks, const checkpoint_folder& folder,
                               const checkpoint_record& record) {
  std::set<int64_t> needed;
  for (const auto& [name, data] : record.datasets) {
    for (const stored_dataset::piece& piece : data.pieces) needed.insert(piece.segment);
  }
  for (const int64_t segment : needed) {
    const fs::path path = segment_path(folder.segments(), segment);
    if (digest_together(ranks, path) != record.segments.at(segment).contents)
      return fmt::format("{}, which holds some of its output, is missing or has changed",
                         path.string());
  }
  return "";
}

} // namespace

std::string output_from(const checkpoint_folder& folder, const std::string& output) {
  return output.empty() ? ""
                        : fs::proximate(fs::absolute(output), fs::absolute(folder.path())).string();
}

resumption find_resumption(network& ranks, const checkpoint_folder& folder,
                           const job_description& job, const job_identity& now,
                           const std::string& output,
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
    if (!passes(path, damage_to_segments(ranks, folder, record))) continue;
    for (const auto& [loop, parameter] : changes.raised) record.exits.erase(loop);
    return {false, number, std::move(record)};
  }
  if (folder.checkpoints.empty()) return {};
  throw run_error(
      fmt::format("{} has no good checkpoint{}\nNothing has been deleted. To start afresh, remove "
                  "the folder, or name another with --checkpoint.",
                  folder.path().string(), passed_exit));
}

} // namespace dcl
