#include "runtime/planning/warps/lock_step.hpp"

#include <algorithm>

#include "core/archive.hpp"
#include "runtime/planning/warps/warp_trial.hpp"

namespace dcl::warps {
namespace {

/// No driver takes larger groups, and it is for the driver to say so.
constexpr int64_t largest_group = 1 << 13;
constexpr std::size_t most_cleared_launches = 1 << 12;

} // namespace

lock_step_judge::lock_step_judge(const std::string& saved_slice, std::vector<span> argument_spans)
    : slice_(restored<local_slice>(saved_slice)), argument_spans_(std::move(argument_spans)) {
  std::ranges::copy_if(slice_.program, std::back_inserter(inputs_), [](const auto& one) {
    using code = slice_instruction::code;
    return one.does >= code::group_count && one.does <= code::argument;
  });
}

std::optional<std::uint64_t> lock_step_judge::value_of(const slice_instruction& wanted,
                                                       const geometry& sizes,
                                                       std::span<const std::byte> arguments) const {
  using code = slice_instruction::code;
  if (wanted.does == code::group_count) return sizes.groups(static_cast<int>(wanted.value));
  if (wanted.does == code::global_offset) return sizes.offset.at(wanted.value);
  const span whole = argument_spans_[wanted.a];
  const span part{whole.begin + wanted.value, whole.begin + wanted.value + (wanted.bits + 7) / 8};
  if (!whole.covers(part)) return std::nullopt;
  std::uint64_t value = 0;
  std::memcpy(&value, &arguments[part.begin], part.size());
  return value;
}

bool lock_step_judge::is_relied_on(const geometry& sizes, std::span<const std::byte> arguments) {
  if (sizes.items_in_group() > largest_group) return false;
  const auto [is_cleared, is_new] = is_cleared_.try_emplace(sizes.local);
  if (is_new) is_cleared->second = lanes_never_talk(slice_, sizes.local);
  if (is_cleared->second) return false;

  const launch_values given = [&](const auto& wanted) {
    return value_of(wanted, sizes, arguments);
  };
  std::pair<triple, std::vector<std::uint64_t>> launch{sizes.local, {}};
  for (const slice_instruction& input : inputs_) launch.second.push_back(given(input).value_or(0));
  if (cleared_launches_.contains(launch)) return false;
  if (lanes_may_talk(slice_, sizes.local, given)) return true;
  if (cleared_launches_.size() == most_cleared_launches) cleared_launches_.clear();
  cleared_launches_.insert(std::move(launch));
  return false;
}

} // namespace dcl::warps
