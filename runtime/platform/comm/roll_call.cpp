#include "runtime/platform/comm/roll_call.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "core/errors.hpp"
#include "runtime/platform/comm/mpi_errors.hpp"
#include "runtime/platform/trace/whereabouts.hpp"

namespace dcl::comm {
namespace {

constexpr const char* calling_the_roll = "looking for a stalled rank";

} // namespace

roll_call::roll_call(MPI_Comm channel) : channel_(channel) {
  int ranks = 0;
  check_mpi(MPI_Comm_rank(channel, &rank_), calling_the_roll);
  check_mpi(MPI_Comm_size(channel, &ranks), calling_the_roll);
  node_names_.resize(ranks);
  std::array<char, 64> own{};
  gethostname(own.data(), own.size() - 1);
  check_mpi(MPI_Allgather(own.data(), own.size(), MPI_BYTE, node_names_.data(), own.size(),
                          MPI_BYTE, channel),
            calling_the_roll);
}

void roll_call::hear(int what, int from) {
  if (!stall_.is_silent.empty()) stall_.is_silent[from] = false;
  if (what == answer) return;
  send_and_forget({}, from, answer, channel_, calling_the_roll);
  if (!stall_.is_silent.empty() && rank_ < from) return;
  stall_.is_silent.clear();
  stall_.deferred_until = stall_.waited + patience();
}

std::optional<failure> roll_call::review() {
  // A job that has been suspended as a whole has not waited meanwhile.
  constexpr double longest_gap = 1;
  const double gap = std::min(trace::seconds_since(reviewed_at_), longest_gap);
  reviewed_at_ = trace::clock_now();
  if (const std::uint64_t progress = trace::own_whereabouts->progress;
      std::exchange(progress_seen_, progress) != progress) {
    longest_wait_ = std::max(longest_wait_, stall_.waited);
    stall_ = {};
    return std::nullopt;
  }
  stall_.waited += gap;
  if (!stall_.is_silent.empty())
    return stall_.waited >= stall_.called_at + patience() / 2 ? conclude() : std::nullopt;
  const double own_turn = patience() / 2 + limits.patience / 30 * std::log2(rank_ + 1);
  if (stall_.waited >= std::max(own_turn, stall_.deferred_until)) call_all();
  return std::nullopt;
}

void roll_call::call_all() {
  stall_.called_at = stall_.waited;
  stall_.is_silent.assign(node_names_.size(), true);
  stall_.is_silent[rank_] = false;
  for (int other = 0; other < std::ssize(node_names_); ++other) {
    if (other != rank_) send_and_forget({}, other, call, channel_, calling_the_roll);
  }
}

std::string roll_call::name_silent_ranks() const {
  constexpr std::size_t most_named = 8;
  std::vector<std::string> names;
  for (std::size_t rank = 0; rank < node_names_.size() && names.size() < most_named; ++rank) {
    if (stall_.is_silent[rank])
      names.push_back(fmt::format("rank {} on {}", rank, node_names_[rank].data()));
  }
  const std::size_t more = std::ranges::count(stall_.is_silent, true) - names.size();
  return fmt::format("{}{}", fmt::join(names, ", "),
                     more > 0 ? fmt::format(" and {} more", more) : "");
}

std::optional<failure> roll_call::conclude() {
  const std::string silent = name_silent_ranks();
  stall_.is_silent.clear();
  if (silent.empty()) return std::nullopt;
  const std::string finding = fmt::format("rank {} has waited {:.0f} s, with no answer from {}",
                                          rank_, stall_.waited, silent);
  // However short its limit, a run is meant to make one pass.
  constexpr double patience_for_first_pass = 8;
  if (limits.is_time_up() && (trace::own_whereabouts->has_made_a_pass ||
                              stall_.waited >= patience_for_first_pass * limits.patience)) {
    return describe_failure(
        run_error(fmt::format("the time limit has passed, and {}\n{}", finding, after_a_stall)));
  }
  if (stall_.waited >= 2 * stall_.warned_at) {
    stall_.warned_at = stall_.waited;
    std::fputs(fmt::format("dcl: warning: {}\nSuch a rank is stopped, is stuck in a kernel or a "
                           "file system, or has far more work than the others.\n",
                           finding)
                   .c_str(),
               stderr);
  }
  return std::nullopt;
}

} // namespace dcl::comm
