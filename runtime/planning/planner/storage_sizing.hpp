// The account that decides how much of each buffer one worker holds, and in what layout. It touches
// no device, so a forecast sizes memory exactly as a run does.
#pragma once

#include <unordered_set>

#include "runtime/planning/planner/march.hpp"
#include "runtime/planning/planner/step.hpp"

namespace dcl::planner {

/// What a worker holds of a buffer grows to take in each step that is expected, and now and then
/// sheds what is out of date.
class storage_sizing {
public:
  /// What it takes to hold all that is expected.
  struct demand {
    buffer_id largest{};
    int64_t largest_bytes = 0;
    int64_t total_bytes = 0;
    bool fits = true;
  };

  struct widest_use {
    kernel_id kernel{};
    /// -1 if no launch has touched the buffer.
    int parameter = -1;
    int64_t bytes = 0;
  };
  /// What the worker held at its peak, against the whole of those buffers.
  struct peak_figures {
    int64_t held_bytes = 0;
    int64_t whole_bytes = 0;
    /// The same for the buffer of which it held the most.
    int64_t largest_held = 0;
    int64_t largest_whole = 0;
    widest_use of_largest{};
  };

  storage_sizing(memory_limits limits, std::size_t local_id)
      : limits_(limits), local_id_(local_id) {}

  void add_buffer(std::size_t element_bytes, int64_t elements);
  /// Notes a step that is still to come, so that memory is sized once for them all.
  void expect(const step& coming);
  /// The step has been expected. For one that is replayed, this and `expect` take constant time.
  [[nodiscard]] bool holds(const step& needed);
  [[nodiscard]] demand expected();
  /// Returns the buffers whose layouts have changed.
  std::vector<buffer_id> widen(const step& needed);
  /// Whether it is time to look for elements that the step's buffers can do without.
  [[nodiscard]] bool may_shed(const step& current) const;
  /// `coming` are all the steps that have been expected and not run, in order. Returns the buffers
  /// whose layouts have changed.
  std::vector<buffer_id> shed(std::span<const step* const> coming);
  void release(buffer_id buffer);
  /// The buffer has been given other memory. No step that is expected touches it.
  void adopt(buffer_id buffer, const held_layout& layout);

  [[nodiscard]] const held_layout& layout_of(buffer_id buffer) const {
    return buffers_[index_of(buffer)].held;
  }
  [[nodiscard]] memory_limits limits() const { return limits_; }
  [[nodiscard]] int64_t held_bytes() const;
  [[nodiscard]] int64_t peak_bytes() const { return peak_.held_bytes; }
  [[nodiscard]] const peak_figures& peak() const { return peak_; }

private:
  struct sized_buffer {
    int64_t element_bytes = 0;
    int64_t whole_bytes = 0;
    held_layout held{};
    /// It covers what is held.
    byte_runs expected{};
    /// The layout for `expected`, once that has been worked out.
    std::optional<held_layout> wanted{};
    int widenings = 0;
    /// How often `expected` has grown and been left with gaps.
    int growths = 0;
    bool is_cut_in_grid = false;
    /// Whether a kernel that cannot translate its addresses is passed it.
    bool needs_gaps = false;
    march planes{};
    /// The launch that has touched the most of it at once.
    widest_use widest{};
    bool awaits_review = false;
    /// What it held before it last shed, and how many bytes of that it kept.
    std::pair<byte_runs, int64_t> last_shed{};
    bool regrets_shedding = false;

    [[nodiscard]] span bytes_of(span elements) const {
      return {elements.begin * element_bytes, elements.end * element_bytes};
    }
  };

  [[nodiscard]] byte_runs runs_of(const held_elements& needed) const;
  [[nodiscard]] bool keeps_gaps_out(const sized_buffer& buffer) const;
  [[nodiscard]] bool has_room_for_span(const sized_buffer& buffer) const;
  /// Returns whether that is more than was expected.
  bool add_runs(sized_buffer& buffer, byte_runs added, const step& coming) const;
  void note_peak();
  [[nodiscard]] std::vector<buffer_id> lacking(const step& needed) const;
  [[nodiscard]] std::optional<held_layout> compact_layout(const sized_buffer& buffer,
                                                          std::size_t number) const;
  /// For what is expected of the buffer.
  [[nodiscard]] held_layout layout_for(const sized_buffer& buffer, std::size_t number) const;
  const held_layout& wanted_for(std::size_t buffer);
  void make_roomy(sized_buffer& buffer, held_layout& wider, int64_t& spare) const;

  // storage_shedding.cpp
  void note_growth();
  static void note_regret(sized_buffer& buffer);
  [[nodiscard]] byte_runs runs_in_use(const step::buffer_before& used,
                                      std::span<const step* const> coming) const;

  memory_limits limits_;
  std::size_t local_id_;
  std::vector<sized_buffer> buffers_;
  /// Steps that need no second look.
  std::unordered_set<std::uint64_t> expected_steps_;
  std::unordered_set<std::uint64_t> held_steps_;
  peak_figures peak_;
  /// What was held when a review was last called for, or the least since.
  int64_t reviewed_bytes_ = 0;
};

} // namespace dcl::planner
