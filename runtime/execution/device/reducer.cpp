#include "runtime/execution/device/reducer.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/scalars.hpp"
#include "runtime/planning/regions/region_builder.hpp"

namespace dcl::device {
namespace {

/// Groups deposit into this many sums, so that their atomics seldom meet.
constexpr std::size_t slots = 16;
constexpr int64_t shortest_run = 1 << 12;
/// No word of a sum can overflow in one launch.
constexpr int64_t longest_run = 1 << 29;

} // namespace

reducer::reducer(device_context& on)
    : device_(on),
      is_able_(on.info().has_extension("cl_khr_fp64") &&
               on.info().has_extension("cl_khr_int64_base_atomics")),
      group_size_(on.can().has_warps ? 256 : 1),
      most_groups_(static_cast<std::size_t>(on.info().compute_units) *
                   (on.can().has_warps ? 8 : 1)) {}

backend::kernel& reducer::kernel_for(const partial_reduction& taken) {
  const bool sums = taken.wanted() == partial_reduction::kind::sum;
  backend::kernel_ptr& found = kernels_[{taken.type(), sums}];
  if (!found) {
    found = device_.load(backend::reducing_kernel{
        taken.type(), sums, static_cast<int64_t>(group_size_), slots, partial_reduction::digits});
  }
  return *found;
}

void reducer::read_back(const backend::memory& results) {
  const std::span bytes = std::as_writable_bytes(std::span(read_back_));
  if (!device_.can().reaches_pinned_memory || bytes.size() > pinned_results::bytes)
    return device_.read(bytes, results);
  if (!fetcher_) fetcher_ = device_.load(backend::copying_kernel{});
  backend::set_arguments(*fetcher_, fetched_.on(device_), results);
  device_.launch(*fetcher_, {.items = {std::ssize(read_back_), 1, 1}});
  std::memcpy(bytes.data(), fetched_.awaited(device_), bytes.size());
}

void reducer::add_run(const device_buffer& from, span run, partial_reduction& into) {
  const std::size_t groups = std::clamp<std::size_t>(
      run.size() / (group_size_ == 1 ? 8 * shortest_run : shortest_run / 2), 1, most_groups_);
  const bool deposits = into.wanted() == partial_reduction::kind::sum && is_real(into.type());
  const std::size_t width = deposits ? partial_reduction::sum_words : 2;
  read_back_.resize(width * (deposits ? std::min(groups, slots) : groups));
  if (!results_) {
    results_ = device_.allocate(2 * most_groups_ * sizeof(int64_t));
    deposited_.resize(slots * partial_reduction::sum_words);
    deposits_ = device_.allocate(deposited_.size() * sizeof(int64_t), deposited_.data());
  }
  const backend::memory& results = deposits ? *deposits_ : *results_;

  backend::kernel& kernel = kernel_for(into);
  backend::set_arguments(kernel, from.memory(), from.offset_of(run.begin) / from.element_bytes(),
                         run.size(), results);
  device_.launch(kernel, backend::grid::of_row(static_cast<int64_t>(groups * group_size_),
                                               static_cast<int64_t>(group_size_)));
  read_back(results);
  for (std::size_t at = 0; deposits && at < read_back_.size(); ++at) {
    const auto total = static_cast<std::uint64_t>(read_back_[at]);
    read_back_[at] = static_cast<int64_t>(total - std::exchange(deposited_[at], total));
  }

  for (std::size_t at = width;
       at < read_back_.size() && into.wanted() == partial_reduction::kind::sum; ++at)
    read_back_[at % width] += read_back_[at];
  if (into.wanted() == partial_reduction::kind::sum)
    return into.add_words({read_back_.data(), width});
  for (std::size_t at = 0; at < read_back_.size(); at += width)
    into.add_keys(read_back_[at], read_back_[at + 1]);
}

regions::region reducer::add_long_runs(const device_buffer& from, const regions::region& elements,
                                       partial_reduction& into) {
  if (!is_able_ || elements.count() < shortest_run) return elements;
  regions::region_builder added;
  for (const regions::block& part : blocks_of(elements)) {
    for (int64_t i = 0; i < part.runs && part.length >= shortest_run; ++i) {
      const span run = part.run(i);
      for (int64_t at = run.begin; at < run.end; at += longest_run)
        add_run(from, {at, std::min(at + longest_run, run.end)}, into);
      added.append(run);
    }
  }
  return elements - added.finish();
}

} // namespace dcl::device
