#include "runtime/planning/warps/warp_trial.hpp"

#include <algorithm>
#include <bit>
#include <set>
#include <utility>

#include "runtime/planning/warps/low_bits.hpp"

namespace dcl::warps {
namespace {

constexpr int warp_size = 32;
/// After so many instructions of one warp, no loop is followed exactly.
constexpr int64_t most_exact_work = 1 << 20;
/// What a pass counts for, if it may or may not have been its loop's last.
constexpr int64_t weight_of_doubt = 64;

/// Made-up data lies below these, in turn. Small values are the likeliest to be valid indices.
constexpr std::array<std::uint64_t, 8> sample_limits{64, 1024, 8, 256, 32, 4096, 2, 128};

using site_pairs = std::set<std::pair<int, int>>;
using lane_mask = std::uint32_t;
using lane_values = std::array<low_bits, warp_size>;
/// The numbers of the touches since the last sync point, in ascending order.
using touch_list = std::vector<std::size_t>;

template <typename Visit>
void for_each_lane(lane_mask lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(std::countr_zero(lanes));
}

class warp_trial {
public:
  warp_trial(const local_slice& slice, const triple& local_size, const launch_values& given)
      : slice_(slice),
        program_(slice.program),
        local_size_(local_size),
        given_(given),
        values_(program_.size()) {}

  bool lanes_talk(bool tries_samples) {
    follow_group();
    if (doubtful_.empty() || !tries_samples) return has_found_ || !doubtful_.empty();
    // One sample stands for all if the slice takes in nothing that is unknown.
    const auto first_block = std::ranges::find(program_, code::block, &slice_instruction::does);
    const bool has_unknowns =
        std::any_of(first_block, program_.end(), [](const slice_instruction& one) {
          return one.does == code::unknown || one.does == code::group_id;
        });
    const std::size_t samples = has_unknowns ? sample_limits.size() : 1;
    for (sample_ = 0; *sample_ < samples && !has_found_; ++*sample_) follow_group();
    return has_found_ || sampled_ != doubtful_;
  }

private:
  using code = slice_instruction::code;

  void follow_group() {
    const int64_t items = local_size_[0] * local_size_[1] * local_size_[2];
    for (first_item_ = 0; first_item_ + 1 < items && !has_found_; first_item_ += warp_size)
      follow_warp(static_cast<int>(std::min<int64_t>(items - first_item_, warp_size)));
  }

  void follow_warp(int lanes) {
    work_ = 0;
    touches_.clear();
    blocks_.clear();
    blocks_[-1].lanes = ~0U >> (warp_size - lanes);
    for (waiting_ = {-1}; !waiting_.empty() && !has_found_;)
      run_block(waiting_.extract(waiting_.begin()).value());
  }

  struct touch {
    int site = 0;
    lane_mask lanes = 0;
    lane_values addresses;
    /// From the least address to the end of the last access, if all are known.
    std::optional<span> bounds;
  };

  struct block_state {
    /// What waits to run it.
    lane_mask lanes = 0;
    touch_list open;
    /// Since its loop was entered.
    int64_t passes = 0;
    int idle_passes = 0;
  };

  /// Sets the phis, and tells whether the pass could show anything new.
  bool enter(int start, lane_mask lanes) {
    block_state& block = blocks_[start];
    const bool widens = block.passes > (work_ < most_exact_work ? program_[start].value : 0);
    bool has_changed = false;
    for (int at = start + 1; at < std::ssize(program_) && is_phi_or_unknown(at); ++at) {
      if (program_[at].does != code::phi) continue;
      const lane_values& brought = brought_[at];
      for_each_lane(lanes, [&](int lane) {
        low_bits& held = values_[at][lane];
        const low_bits next = widens ? either_of(held, brought[lane]) : brought[lane];
        has_changed |= std::exchange(held, next) != next;
      });
    }
    block.idle_passes = widens && !has_changed ? block.idle_passes + 1 : 0;
    // The first idle pass still meets the touches of the one before.
    return block.idle_passes < 2;
  }

  /// A phi of a type that is not followed stands among the others as an unknown.
  [[nodiscard]] bool is_phi_or_unknown(int at) const {
    return program_[at].does == code::phi || program_[at].does == code::unknown;
  }

  /// Block -1 is what comes before the first, and leads to it.
  void run_block(int start) {
    const lane_mask lanes = std::exchange(blocks_[start].lanes, 0);
    touch_list open = std::exchange(blocks_[start].open, {});
    if (start >= 0 && !enter(start, lanes)) return;
    int at = start + 1;
    for (; at < std::ssize(program_) && program_[at].does != code::block; ++at, ++work_) {
      const code does = program_[at].does;
      if (does < code::phi) for_each_lane(lanes, [&](int lane) { compute(at, lane); });
      if (does == code::touch) add_touch(program_[at], lanes, open);
      if (does == code::meet) open.clear();
      if (does == code::jump) jump(at, lanes, open);
    }
    if (start >= 0) return;
    blocks_[at].lanes = lanes;
    waiting_.insert(at);
  }

  /// A group at either end, in the middle or anywhere, and data that is a hash of its address.
  [[nodiscard]] std::optional<std::uint64_t> made_up(const slice_instruction& made,
                                                     int lane) const {
    if (!sample_) return std::nullopt;
    const low_bits from = made.a >= 0 ? values_[made.a][lane] : low_bits{};
    std::uint64_t hash = (from.is_known() ? from.value : work_ * warp_size + lane) + *sample_;
    for (int round = 0; round < 2; ++round) hash = (hash ^ hash >> 29U) * 0x9e3779b97f4a7c15U;
    hash >>= 32U;
    if (made.does == code::unknown) return hash % sample_limits.at(*sample_);
    if (!from.is_known() || from.value == 0) return std::nullopt;
    const std::array<std::uint64_t, 4> groups{0, from.value - 1, from.value / 2, hash % from.value};
    return groups.at(*sample_ % groups.size());
  }

  [[nodiscard]] std::optional<std::uint64_t> leaf(const slice_instruction& made, int lane) const {
    if (made.does == code::constant) return made.value;
    if (made.does == code::unknown || made.does == code::group_id) return made_up(made, lane);
    if (made.does == code::local_size) return local_size_.at(made.value);
    if (made.does != code::local_id) return given_(made);
    int64_t item = first_item_ + lane;
    for (int d = 0; d < made.value; ++d) item /= local_size_.at(d);
    return item % local_size_.at(made.value);
  }

  void compute(int at, int lane) {
    const slice_instruction& made = program_[at];
    low_bits& result = values_[at][lane];
    if (made.does < code::add) {
      const std::optional<std::uint64_t> value = leaf(made, lane);
      result = low_bits::of(value.value_or(0), value ? 64 : 0, made.bits);
      return;
    }
    const low_bits a = values_[made.a][lane];
    const low_bits b = made.b >= 0 ? values_[made.b][lane] : a;
    if (made.does != code::select) {
      result = result_of(made, a, b, program_[made.a].bits);
      return;
    }
    const low_bits otherwise = values_[made.value][lane];
    result = !a.is_known() ? either_of(b, otherwise) : a.value != 0 ? b : otherwise;
  }

  void jump(int at, lane_mask lanes, const touch_list& open) {
    const slice_instruction& made = program_[at];
    lane_mask in_doubt = 0;
    for_each_lane(made.a >= 0 ? lanes : 0, [&](int lane) {
      const low_bits condition = values_[made.a][lane];
      if (!condition.is_known()) in_doubt |= 1U << lane;
      if (condition.is_known() && std::cmp_not_equal(condition.value, made.value))
        lanes &= ~(1U << lane);
    });
    if (lanes == 0) return;
    block_state& target = blocks_[made.b];
    for (int next = at + 1; next < std::ssize(program_); ++next) {
      const slice_instruction& rider = program_[next];
      if (rider.does == code::leave) {
        blocks_[rider.a].passes += in_doubt != 0 ? weight_of_doubt : 0;
        continue;
      }
      if (rider.does != code::move) break;
      lane_values& brought = brought_[rider.b];
      for_each_lane(lanes, [&](int lane) {
        const low_bits own = values_[rider.a][lane];
        brought[lane] = (target.lanes >> lane & 1U) != 0 ? either_of(brought[lane], own) : own;
      });
    }
    target.passes = made.b > at ? 0 : target.passes + 1;
    target.lanes |= lanes;
    touch_list joined;
    std::ranges::set_union(target.open, open, std::back_inserter(joined));
    target.open = std::move(joined);
    work_ += std::ssize(open) / warp_size;
    waiting_.insert(made.b);
  }

  void add_touch(const slice_instruction& made, lane_mask lanes, touch_list& open) {
    touch own{made.b, lanes, values_[made.a], span{INT64_MAX, INT64_MIN}};
    for_each_lane(lanes, [&](int lane) {
      if (!own.addresses[lane].is_known()) own.bounds.reset();
      if (!own.bounds) return;
      const auto address = static_cast<int64_t>(own.addresses[lane].value);
      own.bounds = {std::min(own.bounds->begin, address),
                    std::max(own.bounds->end,
                             std::min(address, INT64_MAX / 2) + slice_.sites[own.site].bytes)};
    });
    const std::vector<local_site::partner>& partners = slice_.sites[own.site].partners;
    bool is_repeat = false;
    for (const std::size_t number : open) {
      const touch& earlier = touches_[number];
      is_repeat = is_repeat || (earlier.site == own.site && earlier.lanes == own.lanes &&
                                earlier.addresses == own.addresses);
      const auto partner = std::ranges::find(partners, earlier.site, &local_site::partner::site);
      if (partner != partners.end()) compare(earlier, own, partner->needs_proof);
    }
    if (is_repeat) return;
    open.push_back(touches_.size());
    touches_.push_back(own);
  }

  void compare(const touch& earlier, const touch& later, bool needs_proof) {
    const int64_t earlier_bytes = slice_.sites[earlier.site].bytes;
    const int64_t later_bytes = slice_.sites[later.site].bytes;
    const std::pair sites(earlier.site, later.site);
    const bool are_known = earlier.bounds && later.bounds;
    if (sample_ && !(are_known && doubtful_.contains(sites))) return;
    if (sample_) sampled_.insert(sites);
    if (are_known &&
        (earlier.bounds->end <= later.bounds->begin || later.bounds->end <= earlier.bounds->begin))
      return;
    bool is_in_doubt = false;
    for_each_lane(earlier.lanes, [&](int lane) {
      const low_bits a = earlier.addresses[lane];
      for_each_lane(later.lanes & ~(1U << lane), [&](int other) {
        const low_bits b = later.addresses[other];
        if (!may_overlap(a, earlier_bytes, b, later_bytes)) return;
        (a.is_known() && b.is_known() ? has_found_ : is_in_doubt) = true;
      });
    });
    if (is_in_doubt && !needs_proof) doubtful_.insert(sites);
    work_ += std::popcount(earlier.lanes) * std::popcount(later.lanes) / (4 * warp_size);
  }

  const local_slice& slice_;
  const std::vector<slice_instruction>& program_;
  triple local_size_;
  const launch_values& given_;
  int64_t first_item_ = 0;
  int64_t work_ = 0;
  bool has_found_ = false;
  /// Empty while the group is followed for all data.
  std::optional<std::size_t> sample_;
  /// Those whose addresses may overlap for all that is known, and those of them that a sample ran.
  site_pairs doubtful_;
  site_pairs sampled_;
  /// These three go by the numbers of instructions.
  std::vector<lane_values> values_;
  std::map<int, lane_values> brought_;
  std::map<int, block_state> blocks_;
  /// The earliest runs first, so that lanes come together again as soon as they can.
  std::set<int> waiting_;
  std::vector<touch> touches_;
};

} // namespace

bool lanes_may_talk(const local_slice& slice, const triple& local_size,
                    const launch_values& given) {
  return warp_trial(slice, local_size, given).lanes_talk(true);
}

bool lanes_never_talk(const local_slice& slice, const triple& local_size) {
  const launch_values unknown = [](const auto&) { return std::nullopt; };
  return !warp_trial(slice, local_size, unknown).lanes_talk(false);
}

} // namespace dcl::warps
