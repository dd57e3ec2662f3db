#include "runtime/planning/planner/march.hpp"

#include <algorithm>

namespace dcl::planner {
namespace {

byte_runs moved(byte_runs runs, int64_t by, int64_t whole_bytes) {
  for (span& run : runs)
    run = {std::max<int64_t>(run.begin + by, 0), std::min(run.end + by, whole_bytes)};
  std::erase_if(runs, [](span run) { return run.begin >= run.end; });
  return runs;
}

} // namespace

std::optional<byte_runs> march::foresee(const byte_runs& added, int64_t whole_bytes,
                                        compaction how) {
  constexpr std::size_t most_recent = 8;
  constexpr int64_t most_runs = 1 << 16;
  const span newest = bounds_of(added);
  const auto before = std::find_if(recent_.rbegin(), recent_.rend(), [&](span last) {
    const int64_t stride = newest.begin - last.begin;
    return last.size() == newest.size() && stride != 0 &&
           std::ranges::count(recent_, span{last.begin - stride, last.end - stride}) > 0;
  });
  const int64_t stride = before != recent_.rend() ? newest.begin - before->begin : 0;
  if (recent_.size() == most_recent) recent_.erase(recent_.begin());
  recent_.push_back(newest);
  if (stride == 0 || whole_bytes / std::abs(stride) * std::ssize(added) > most_runs)
    return std::nullopt;

  byte_runs all = added;
  for (int64_t reach = stride; std::abs(reach) < whole_bytes; reach *= 2)
    all = united(all, moved(all, reach, whole_bytes), how);
  return all;
}

} // namespace dcl::planner
