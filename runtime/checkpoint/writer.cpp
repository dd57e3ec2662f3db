#include "runtime/checkpoint/writer.hpp"

#include <thread>

#include "core/wire.hpp"
#include "runtime/storage/output.hpp"

namespace dcl {

checkpoint_writer::checkpoint_writer(network& ranks, const checkpoint_folder& folder,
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
  std::string layout;
  if (ranks_.rank() == 0) {
    draft_.emplace(folder_.checkpoint(next_), "the checkpoint", std::vector<std::string>(),
                   checkpoint_folder::draft_prefix);
    lay_out_checkpoint(draft_->draft(), buffers_);
    put_text(layout, draft_->draft().filename().string());
    for (const saved_buffer& buffer : buffers_) put(layout, buffer.offset);
  }
  layout = ranks_.broadcast(layout);
  std::string_view wire = layout;
  const std::string draft = take_text(wire);
  for (saved_buffer& buffer : buffers_) buffer.offset = take<int64_t>(wire);
  snapshot_.begin(folder_.path() / draft, buffers_, is_last);
  return buffers_;
}

void checkpoint_writer::write(const plan_place& place, const stored_datasets& datasets,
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
  std::set<int64_t> needed;
  for (const auto& [name, data] : datasets) {
    for (const stored_dataset::piece& piece : data.pieces) needed.insert(piece.segment);
  }
  for (const int64_t segment : needed) {
    record_.segments[segment].is_pinned |= place.is_exit;
    kept_segments_.insert(segment);
  }
  std::erase_if(record_.segments, [&](const auto& entry) {
    return !entry.second.is_pinned && !needed.contains(entry.first);
  });

  written_ = std::async(std::launch::async, [this] {
    std::vector<std::uint32_t> shares = snapshot_.write_out();
    if (sealed_) {
      // Each node syncs what it has written itself.
      const plain_file segment(segment_path(folder_.segments(), *sealed_),
                               plain_file::access::write);
      segment.sync();
      shares.push_back(crc_share_of_rank(segment, 0, ranks_.rank(), ranks_.size()));
    }
    return shares;
  });
  stage_ = stage::writing;
}

void checkpoint_writer::publish(const std::vector<std::uint32_t>& shares) {
  for (std::size_t i = 0; i < buffers_.size(); ++i) buffers_[i].crc_share = shares[i];
  if (sealed_) {
    const int64_t bytes =
        plain_file(segment_path(folder_.segments(), *sealed_), plain_file::access::read).size();
    record_.segments.at(*sealed_).contents = {bytes, crc_from_shares(shares.back(), bytes)};
  }
  record_.seconds_to_write = seconds_since_begin();
  add_record(draft_->draft(), record_, buffers_);
  published_ = std::async(std::launch::async, [this] {
    add_heading(draft_->draft(), buffers_);
    draft_->publish();
    folder_.keep_only(kept_, kept_segments_, last_sealed_);
  });
}

void checkpoint_writer::poll() try {
  if (stage_ == stage::writing && is_ready(written_)) {
    checksums_.give(written_.get());
    stage_ = stage::combining;
  }
  if (const auto* shares = stage_ == stage::combining ? checksums_.result() : nullptr) {
    if (ranks_.rank() == 0) publish(*shares);
    stage_ = ranks_.rank() == 0 ? stage::publishing : stage::idle;
  }
  if (stage_ == stage::publishing && is_ready(published_)) {
    published_.get();
    durations.push_back(seconds_since_begin());
    stage_ = stage::idle;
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

void checkpoint_writer::mark_finished(std::string output) {
  staged_file marker(folder_.finished(), "the record", {}, checkpoint_folder::draft_prefix);
  std::vector<saved_buffer> none;
  lay_out_checkpoint(marker.draft(), none);
  add_record(marker.draft(), {.identity = record_.identity, .output = std::move(output)}, none);
  add_heading(marker.draft(), none);
  marker.publish();
}

} // namespace dcl
