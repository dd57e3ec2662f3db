#include "runtime/run/background/background_line.hpp"

#include <algorithm>
#include <utility>

#include "core/errors.hpp"

namespace dcl::background {
namespace {

/// One that runs, and one that is ready for when it ends.
constexpr std::size_t most_blocks = 2;
/// For a block that lines wait behind, lest the job's log fall silent.
constexpr double share_for_lines = 0.05;

} // namespace

background_line::background_line(session::device_session& foreground, output::output* results)
    : ranks_(foreground.ranks),
      output_(results),
      observer_(foreground.plan.user),
      turns_(
          ranks_, foreground.devices, [this] { run_next(); }, [this] { return runner_.is_full; }),
      runner_(foreground, turns_.slices(), [this] { turns_.pause(); }),
      snapshots_(foreground.devices, runner_.devices()) {}

/// Blocks run in order, so an earlier one stands in for a later one's share.
void background_line::note_share() {
  turns_.share = 0;
  for (std::size_t i = ended_; i < blocks_.size(); ++i)
    turns_.share = std::max(turns_.share, blocks_[i].share);
}

void background_line::add(block added) {
  if (blocks_.size() == most_blocks) retire(retired_ + 1);
  handed_block handed{std::move(added)};
  for (const pipeline::pipeline::save_point::buffer& contents : handed.given.contents)
    handed.memory.push_back(snapshots_.take(contents.data));
  blocks_.push_back(std::move(handed));
  turns_.add_work();
  note_share();
}

void background_line::run_next() {
  handed_block& next = blocks_[ended_];
  for (snapshot_memory& memory : next.memory) snapshots_.give(std::move(memory));
  runner_.run(next.given, next.body);
  next.writes = std::exchange(runner_.writes, {});
  for (const std::string& line : next.lines_after) observer_.print(line);
  ++ended_;
  note_share();
}

void background_line::commit(std::vector<captured_write> writes) {
  if (writes.empty()) return;
  const trace::instant since = trace::clock_now();
  if (has_writes_waiting_) output_->write_all();
  ranks_.recorded.did_io("store", since, 0);
  for (captured_write& next : writes) {
    reporting_at(next.where,
                 [&] { output_->begin(next.dataset, next.element, next.extents, next.as_frame); });
    for (auto& [elements, bytes] : next.portions)
      output_->write_later(std::move(elements), std::move(bytes));
  }
  has_writes_waiting_ = true;
}

void background_line::retire(int64_t number) {
  while (retired_ < number && !blocks_.empty()) {
    turns_.wait_until([&] { return ended_ > 0 || runner_.is_full; });
    if (ended_ == 0) {
      commit(std::exchange(runner_.writes, {}));
      runner_.is_full = false;
      continue;
    }
    std::vector<captured_write> writes = std::move(blocks_.front().writes);
    blocks_.pop_front();
    --ended_;
    ++retired_;
    commit(std::move(writes));
  }
}

pipeline::pipeline::save_point::buffer background_line::take_back(buffer name) {
  pipeline::pipeline::save_point::buffer contents = runner_.contents_of(name);
  snapshots_.take_back(contents.data);
  return contents;
}

void background_line::between_steps() {
  if (has_writes_waiting_) {
    const trace::instant since = trace::clock_now();
    has_writes_waiting_ = output_->write_some();
    ranks_.recorded.did_io("store", since, 0);
  }
  turns_.between_steps();
}

bool background_line::holds_line(const std::string& line) {
  for (std::size_t i = blocks_.size(); i > ended_; --i) {
    if (!blocks_[i - 1].prints) continue;
    blocks_[i - 1].lines_after.push_back(line);
    blocks_[i - 1].share = std::max(blocks_[i - 1].share, share_for_lines);
    note_share();
    return true;
  }
  return false;
}

} // namespace dcl::background
