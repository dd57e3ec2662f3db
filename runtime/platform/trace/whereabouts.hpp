// Where a rank has got to, for whoever must say why it has ended or stalled.
#pragma once

#include <fmt/format.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

namespace dcl::trace {

/// A launch, as a user can find it.
struct launch_label {
  /// Among the launches of this run, from 1.
  std::int64_t number = 0;
  /// In the spec, or 0.
  int line = 0;
};

/// Text that a signal handler can build, since it stays on the stack.
using last_words = fmt::basic_memory_buffer<char, 8192>;

/// It holds no pointers, as another process may read it once the rank is dead. Only the atomic
/// members are exact while the rank runs.
struct whereabouts {
  int rank = 0;
  std::array<char, 256> spec{};
  /// The launch that was queued last.
  launch_label launch;
  std::array<char, 64> kernel{};
  bool is_starting_mpi = false;
  /// Whether the run has reached a point at which it could be saved.
  bool has_made_a_pass = false;
  /// Whether the rank is ending, and the job has said why or is about to.
  std::atomic<bool> has_said_why = false;
  /// It changes when a kernel is queued, and when a wait for other ranks ends.
  std::atomic<std::uint64_t> progress = 0;

  /// An increment that another thread overwrites still shows as a change.
  void note_progress() {
    progress.store(progress.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }
  /// Appends "rank 3 on node12".
  void name_rank(last_words& text) const;
  /// Appends "'diffuse' at heat.dcl:7".
  void name_kernel(last_words& text, std::string_view name, int line) const;
};

/// As much of the text as fits.
template <std::size_t Size>
void copy_text(std::array<char, Size>& to, std::string_view text) {
  to[text.copy(to.data(), Size - 1)] = '\0';
}

/// Never null. It is moved, if at all, before any thread starts.
extern whereabouts* own_whereabouts;

} // namespace dcl::trace
