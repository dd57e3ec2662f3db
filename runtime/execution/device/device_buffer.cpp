#include "runtime/execution/device/device_buffer.hpp"

namespace dcl::device {

device_buffer::device_buffer(device_context& owner, type element, int number)
    : device_(owner), element_(std::move(element)), number_(number) {
  release();
}

void device_buffer::adopt(backend::memory_ptr memory) {
  static std::uint64_t last_generation = 0;
  memory_ = std::move(memory);
  generation_ = ++last_generation;
}

void device_buffer::cover(const planner::held_layout& wanted, int64_t spare_bytes) {
  if (wanted.runs.empty()) return release();
  if (!layout_.runs.empty()) device_.finish();
  if (device_.can().host_addressable) {
    cover_in_host_memory(wanted);
  } else if (addresses_ && is_mapped(wanted) && planner::covers(wanted.runs, layout_.runs)) {
    map(wanted);
  } else if (layout_.bytes <= spare_bytes) {
    move_on_device(wanted);
  } else {
    move_through_host(wanted);
  }
  set_layout(wanted);
}

void device_buffer::set_layout(const planner::held_layout& layout) {
  memory_tally& all = *device_.memory;
  all.bytes += layout.bytes - layout_.bytes;
  all.peak_bytes = std::max(all.peak_bytes, all.bytes);
  layout_ = layout;
}

void device_buffer::cover_in_host_memory(const planner::held_layout& wanted) {
  memory_.reset();
  if (!pages_) pages_ = std::make_unique<node::host_pages>(planner::stagger_of(number_));
  std::byte* data =
      pages_->cover({wanted.shift, wanted.shift + wanted.reserved_bytes}, wanted.runs);
  const int64_t first = wanted.runs.front().begin;
  view_ = {data + wanted.stored_offset_of(first), first / static_cast<int64_t>(element_.bytes),
           element_.bytes};
  adopt(device_.driver().wrap_host_memory({data, static_cast<std::size_t>(wanted.reserved_bytes)}));
}

/// A short span would waste most of its pages.
bool device_buffer::is_mapped(const planner::held_layout& layout) const {
  constexpr int64_t least_pages = 4;
  const int64_t page = device_.info().page_bytes;
  return page > 0 && !layout.folded &&
         (layout.runs.size() > 1 || layout.bytes >= least_pages * page);
}

/// The stretches of `memory` that have a device's pages behind them.
planner::byte_runs device_buffer::stored_runs() const {
  if (layout_.runs.empty()) return {};
  if (layout_.runs.size() == 1 || layout_.folded) return {{0, layout_.bytes}};
  planner::byte_runs stored = planner::pages_under(layout_.runs, device_.info().page_bytes);
  for (span& run : stored) {
    run = {std::max<int64_t>(run.begin - layout_.shift, 0),
           std::min(run.end - layout_.shift, layout_.reserved_bytes)};
  }
  return stored;
}

void device_buffer::map(const planner::held_layout& wanted) {
  memory_.reset();
  adopt(addresses_->cover({wanted.shift, wanted.shift + wanted.reserved_bytes}, wanted.runs));
}

void device_buffer::allocate_on_device(const planner::held_layout& wanted) {
  memory_.reset();
  addresses_.reset();
  if (is_mapped(wanted)) {
    addresses_ = device_.driver().reserve_addresses();
    return map(wanted);
  }
  adopt(device_.allocate(wanted.bytes));
  device_.clear(*memory_, 0, wanted.bytes);
}

void device_buffer::move_on_device(const planner::held_layout& wanted) {
  const backend::memory_ptr old = std::move(memory_);
  allocate_on_device(wanted);
  for (const span run : planner::common_runs(layout_.runs, wanted.runs))
    device_.stream().copy(*memory_, wanted.stored_offset_of(run.begin), *old,
                          layout_.stored_offset_of(run.begin), run.size());
  if (!layout_.runs.empty()) device_.finish();
}

void device_buffer::move_through_host(const planner::held_layout& wanted) {
  const planner::byte_runs stored = stored_runs();
  std::vector<std::vector<std::byte>> kept;
  for (const span run : stored) device_.read(kept.emplace_back(run.size()), *memory_, run.begin);
  allocate_on_device(wanted);
  std::size_t within = 0;
  for (const span run : planner::common_runs(layout_.runs, wanted.runs)) {
    const int64_t from = layout_.stored_offset_of(run.begin);
    while (stored[within].end <= from) ++within;
    device_.stream().upload(
        *memory_, wanted.stored_offset_of(run.begin),
        std::span(kept[within]).subspan(from - stored[within].begin, run.size()), nullptr);
  }
  if (!layout_.runs.empty()) device_.finish();
}

void device_buffer::release() {
  if (!layout_.runs.empty()) device_.finish();
  adopt(device_.allocate(1));
  view_.reset();
  pages_.reset();
  addresses_.reset();
  set_layout({});
}

void device_buffer::copy_from(const device_buffer& origin) {
  const planner::held_layout& theirs = origin.layout_;
  if (theirs.runs.empty()) return;
  if (layout_ != theirs &&
      (theirs.runs.size() > 1 || !planner::covers(layout_.runs, theirs.runs))) {
    release();
    cover(theirs);
  }
  if (view_) {
    device_.finish();
    for (const span run : theirs.runs) {
      const auto at = [&](const device_buffer& in) {
        return in.view_->data + (run.begin - in.layout_.runs.front().begin);
      };
      node::copy_on_cores(device_.info().compute_units, at(*this), at(origin), run.size());
    }
    return;
  }
  if (layout_ == theirs) {
    for (const span run : stored_runs())
      device_.stream().copy(*memory_, run.begin, *origin.memory_, run.begin, run.size());
    return;
  }
  const span run = theirs.runs.front();
  device_.stream().copy(*memory_, layout_.stored_offset_of(run.begin), *origin.memory_,
                        theirs.stored_offset_of(run.begin), run.size());
}

void device_buffer::swap(device_buffer& other) noexcept {
  std::swap(layout_, other.layout_);
  std::swap(generation_, other.generation_);
  std::swap(pages_, other.pages_);
  std::swap(addresses_, other.addresses_);
  std::swap(view_, other.view_);
  std::swap(memory_, other.memory_);
}

} // namespace dcl::device
