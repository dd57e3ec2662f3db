#include "runtime/files/checkpoint/folder.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <fstream>
#include <sstream>

#include "core/archive.hpp"
#include "runtime/files/checkpoint/checkpoint_file.hpp"
#include "runtime/files/io/plain_file.hpp"
#include "runtime/files/output/output.hpp"

namespace dcl::checkpoint {
namespace {

namespace fs = std::filesystem;

/// The numbers of the files that `path_of` gives in the folder, greatest first.
template <typename Naming>
std::vector<int64_t> numbers_in(const fs::path& folder, Naming path_of) {
  std::vector<int64_t> numbers;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    int64_t number = 0;
    std::from_chars(name.data() + name.find('-') + 1, name.data() + name.size(), number);
    if (number > 0 && path_of(number).filename() == name) numbers.push_back(number);
  }
  std::ranges::sort(numbers, std::greater());
  return numbers;
}

std::vector<int64_t> checkpoints_in(const checkpoint_folder& folder) {
  return numbers_in(folder.path(), [&](int64_t number) { return folder.checkpoint(number); });
}

std::vector<int64_t> segments_in(const checkpoint_folder& folder) {
  return numbers_in(folder.segments(),
                    [](int64_t number) { return output::segment_path({}, number); });
}

std::string refusal_of(const fs::path& path) {
  return "cannot keep checkpoints in " + path.string();
}

[[noreturn]] void refuse(const fs::path& path, const std::string& why) {
  throw input_error(fmt::format("{}: {}", refusal_of(path), why));
}

} // namespace

void checkpoint_folder::check(const fs::path& path) {
  std::error_code fault;
  fs::path nearest = fs::absolute(path, fault);
  while (!fault && !fs::exists(nearest, fault)) nearest = nearest.parent_path();
  if (fault) refuse(path, fault.message());
  if (!fs::is_directory(nearest, fault)) refuse(path, nearest.string() + " is not a folder");
  if (access(nearest.c_str(), W_OK | X_OK) != 0) refuse(path, std::strerror(errno));
}

checkpoint_folder::checkpoint_folder(comm::network& ranks, fs::path path) : path_(std::move(path)) {
  if (ranks.rank() == 0) {
    check(path_);
    std::error_code fault;
    fs::create_directories(segments(), fault);
    if (fault) refuse(path_, fault.message());
    lock_.emplace(path_ / "lock", refusal_of(path_));
    const std::vector<int64_t> sealed = segments_in(*this);
    last_segment = sealed.empty() ? 0 : sealed.front();
    is_ending = fs::exists(ending());
    has_finished = fs::exists(finished());
    checkpoints = checkpoints_in(*this);
  }
  std::tuple listing(last_segment, is_ending, has_finished, checkpoints);
  std::tie(last_segment, is_ending, has_finished, checkpoints) =
      restored<decltype(listing)>(ranks.broadcast(saved(listing)));
  if (std::error_code unseen; !fs::exists(segments(), unseen)) {
    refuse(path_,
           fmt::format("rank {} does not see it\nIt must be on a file system that all nodes share.",
                       ranks.rank()));
  }
}

fs::path checkpoint_folder::checkpoint(int64_t number) const {
  return path_ / fmt::format("checkpoint-{:06}.h5", number);
}

void checkpoint_folder::sync() const {
  for (const fs::path& folder : {segments(), path_})
    io::plain_file(folder, io::plain_file::access::read).sync();
}

void checkpoint_folder::remove_leftovers(int64_t last_needed) const {
  io::staged_file::remove_drafts_in(path_, checkpoint_draft_prefix);
  io::staged_file::remove_drafts_in(segments(), io::staged_file::usual_prefix);
  std::error_code stays;
  for (const int64_t number : segments_in(*this)) {
    if (number > last_needed) fs::remove(output::segment_path(segments(), number), stays);
  }
}

void checkpoint_folder::keep_only(const std::set<int64_t>& kept,
                                  const std::set<int64_t>& kept_segments,
                                  int64_t last_sealed) const {
  std::error_code stays;
  fs::remove(finished(), stays);
  for (const int64_t number : checkpoints_in(*this)) {
    if (!kept.contains(number)) fs::remove(checkpoint(number), stays);
  }
  for (const int64_t number : segments_in(*this)) {
    if (number <= last_sealed && !kept_segments.contains(number))
      fs::remove(output::segment_path(segments(), number), stays);
  }
}

std::optional<copy_progress> checkpoint_folder::progress_of_copy() const {
  copy_progress found;
  std::error_code absent;
  const bool is_usable =
      std::ifstream(progress()) >> found.piece >> found.item >> found.crc_share >> found.draft &&
      found.draft.filename().string().starts_with(io::staged_file::usual_prefix) &&
      fs::exists(found.draft, absent);
  return is_usable ? std::optional(found) : std::nullopt;
}

void checkpoint_folder::record(const copy_progress& reached) const {
  check_lock();
  std::ostringstream text;
  text << reached.piece << ' ' << reached.item << '\n'
       << reached.crc_share << ' ' << reached.draft << '\n';
  io::staged_file(progress(), "the record", {}, checkpoint_draft_prefix).publish(text.str());
}

void checkpoint_folder::discard_copy() const {
  std::error_code stays;
  if (const std::optional<copy_progress> earlier = progress_of_copy())
    fs::remove(earlier->draft, stays);
  fs::remove(progress());
}

void checkpoint_folder::discard_ending() const {
  discard_copy();
  fs::remove(ending());
}

} // namespace dcl::checkpoint
