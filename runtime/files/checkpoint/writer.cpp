#include "runtime/files/checkpoint/writer.hpp"

#include <fmt/format.h>

#include <thread>

#include "core/archive.hpp"
#include "runtime/files/output/output.hpp"

namespace dcl::checkpoint {

checkpoint_writer::checkpoint_writer(comm::network& ranks, const checkpoint_folder& folder,
                                     snapshot& taken, int64_t latest, checkpoint_record record)
    : ranks_(ranks),
      folder_(folder),
      snapshot_(taken),
      checksums_(ranks),
      latest_(latest),
      next_(folder.checkpoints.empty() ? 1 : folder.checkpoints.front() + 1),
      record_(std::move(record)),
      last_sealed_(folder.last_segment) {}

double checkpoint_writer::seconds_since_begin() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - begun_).count();
}

const std::vector<saved_buffer>& checkpoint_writer::begin(std::vector<saved_buffer> buffers,
                                                          bool is_last) {
  begun_ = std::chrono::steady_clock::now();
  buffers_ = std::move(buffers);
  // A stop is in a hurry, and needs no proof if the checkpoint that it keeps beside it has had one.
  reads_back_ = !is_last || !has_read_back_;
  has_read_back_ = true;
  std::string layout;
  if (ranks_.rank() == 0) {
    draft_.emplace(folder_.checkpoint(next_), "the checkpoint", std::vector<std::string>(),
                   checkpoint_draft_prefix);
    lay_out_checkpoint(draft_->draft(), buffers_);
    save(layout, draft_->draft().filename().string());
    for (const saved_buffer& buffer : buffers_) save(layout, buffer.offset);
  }
  layout = ranks_.broadcast(layout);
  std::string_view wire = layout;
  const std::string draft = restore<std::string>(wire);
  for (saved_buffer& buffer : buffers_) buffer.offset = restore<int64_t>(wire);
  snapshot_.begin(folder_.path() / draft, buffers_, is_last);
  return buffers_;
}

void checkpoint_writer::write(const plan_position& place, const output::stored_datasets& datasets,
                              std::optional<int64_t> sealed) {
  kept_ = {latest_, next_};
  kept_segments_.clear();
  for (const auto& [number, facts] : record_.segments) kept_segments_.insert(number);
  latest_ = next_++;
  sealed_ = sealed;
  last_sealed_ = sealed.value_or(last_sealed_);

  record_.place = place;
  record_.datasets = datasets;
  if (place.is_exit) record_.exits[place.loops.back().number] = latest_;
  for (const auto& [loop, number] : record_.exits) kept_.insert(number);
  const std::set<int64_t> needed = output::segments_of(datasets);
  for (const int64_t segment : needed) {
    record_.segments[segment].is_pinned |= place.is_exit;
    kept_segments_.insert(segment);
  }
  std::erase_if(record_.segments, [&](const auto& entry) {
    return !entry.second.is_pinned && !needed.contains(entry.first);
  });

  own_shares_ = std::async(std::launch::async, [this] {
    std::vector<std::uint32_t> shares = snapshot_.write_out();
    if (sealed_) {
      // Each node syncs what it has written itself.
      const io::plain_file segment(output::segment_path(folder_.segments(), *sealed_),
                                   io::plain_file::access::write);
      segment.sync();
      segment.drop_cache();
      shares.push_back(crc_share_of_rank(segment, 0, ranks_.rank(), ranks_.size()));
    }
    return shares;
  });
  stage_ = stage::writing;
}

void checkpoint_writer::start_naming(const std::vector<std::uint32_t>& shares) {
  for (std::size_t i = 0; i < buffers_.size(); ++i) buffers_[i].crc_share = shares[i];
  if (sealed_) {
    const int64_t bytes = io::plain_file(output::segment_path(folder_.segments(), *sealed_),
                                         io::plain_file::access::read)
                              .size();
    record_.segments.at(*sealed_).contents = {bytes, crc_from_shares(shares.back(), bytes)};
  }
  record_.seconds_to_write = seconds_since_begin();
  add_record(draft_->draft(), record_, buffers_);
  first_ranks_work_ = std::async(std::launch::async, [this] {
    add_heading(draft_->draft(), buffers_);
    folder_.check_lock();
    draft_->publish();
    folder_.sync();
  });
}

void checkpoint_writer::start_removing(std::optional<std::uint32_t> shares) {
  stage_ = stage::removing;
  if (ranks_.rank() != 0) return;
  first_ranks_work_ = std::async(std::launch::async, [this, shares] {
    const std::filesystem::path path = folder_.checkpoint(latest_);
    if (shares && !reads_back_right(path, *shares)) {
      std::filesystem::remove(path);
      throw run_error(
          fmt::format("{} did not read back as it was written, so its file system loses data\n"
                      "It has been removed, and the checkpoints before it are kept.",
                      path.string()));
    }
    folder_.keep_only(kept_, kept_segments_, last_sealed_);
  });
}

bool checkpoint_writer::has_first_rank_done() {
  if (ranks_.rank() != 0) return true;
  if (!is_ready(first_ranks_work_)) return false;
  first_ranks_work_.get();
  return true;
}

bool checkpoint_writer::advance() {
  switch (stage_) {
    case stage::writing:
    case stage::reading_back:
      if (!is_ready(own_shares_)) return false;
      checksums_.give(own_shares_.get());
      stage_ = stage_ == stage::writing ? stage::combining : stage::comparing;
      return true;
    case stage::combining:
      if (checksums_.result() == nullptr) return false;
      if (ranks_.rank() == 0) start_naming(*checksums_.result());
      stage_ = stage::naming;
      return true;
    case stage::naming:
      if (!has_first_rank_done()) return false;
      durations.push_back(seconds_since_begin());
      // The reduction is only to tell the other ranks that the file has its name.
      checksums_.give({0});
      stage_ = stage::announcing;
      return true;
    case stage::announcing:
      if (checksums_.result() == nullptr) return false;
      if (!reads_back_) {
        start_removing(std::nullopt);
        return true;
      }
      own_shares_ = std::async(std::launch::async, [this] {
        return std::vector{
            read_back_share(folder_.checkpoint(latest_), ranks_.rank(), ranks_.size())};
      });
      stage_ = stage::reading_back;
      return true;
    case stage::comparing:
      if (checksums_.result() == nullptr) return false;
      start_removing(checksums_.result()->front());
      return true;
    case stage::removing:
      if (has_first_rank_done()) stage_ = stage::idle;
      return false;
    default: return false;
  }
}

void checkpoint_writer::poll() try {
  while (advance()) {
  }
} catch (...) {
  failure_ = std::current_exception();
  stage_ = stage::failed;
}

void checkpoint_writer::check() const {
  if (failure_) std::rethrow_exception(failure_);
}

void checkpoint_writer::wait() {
  for (poll(); !is_idle(); poll()) {
    check();
    // Spinning would take a core from the thread that writes.
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    ranks_.poll();
  }
}

} // namespace dcl::checkpoint
