#include "runtime/devices/summariser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/scalars.hpp"
#include "runtime/devices/summary_kernels.hpp"
#include "runtime/regions/region_builder.hpp"

namespace dcl {
namespace {

/// Groups deposit into this many sums, so that their atomics seldom meet.
constexpr std::size_t slots = 16;
constexpr int64_t shortest_run = 1 << 12;
/// No word of a sum can overflow in one launch.
constexpr int64_t longest_run = 1 << 29;

} // namespace

summariser::summariser(device& on)
    : device_(on),
      is_able_(on.info().has_extension("cl_khr_fp64") &&
               on.info().has_extension("cl_khr_int64_base_atomics")),
      group_size_(on.info().is_gpu ? 256 : 1),
      most_groups_(static_cast<std::size_t>(on.info().compute_units) * (on.info().is_gpu ? 8 : 1)) {
}

cl::Kernel& summariser::kernel_for(const summary& taken) {
  const bool sums = taken.wanted() == summary::kind::sum;
  cl::Kernel& found = kernels_[{taken.type(), sums}];
  if (found() == nullptr) {
    const std::string options = fmt::format(
        "-DTYPE={} -DIS_REAL={:d} -DIS_HALF={:d} -DIS_ULONG={:d} -DGROUP={} -DSLOTS={} -DDIGITS={} "
        "-DWIDTH={}",
        name_of(taken.type()), is_real(taken.type()), taken.type() == scalar::f16,
        taken.type() == scalar::u64, group_size_, slots, summary::digits, group_size_ == 1 ? 8 : 1);
    found = device_.kernel({"the kernels for sum, min and max", summary_kernels, options, {}},
                           sums ? "dcl_sum" : "dcl_extremes");
  }
  return found;
}

void summariser::add_run(const device_buffer& from, span run, summary& into) {
  const std::size_t groups = std::clamp<std::size_t>(
      run.size() / shortest_run / (group_size_ == 1 ? 8 : 1), 1, most_groups_);
  const bool deposits = into.wanted() == summary::kind::sum && is_real(into.type());
  const std::size_t width = deposits ? summary::sum_words : 2;
  read_back_.resize(width * (deposits ? std::min(groups, slots) : groups));
  const std::size_t bytes = read_back_.size() * sizeof(int64_t);
  if (results_() == nullptr) {
    results_ = device_.allocate(2 * most_groups_ * sizeof(int64_t));
    deposited_.resize(slots * summary::sum_words);
    deposits_ = device_.allocate(deposited_.size() * sizeof(int64_t),
                                 CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, deposited_.data());
  }
  const cl::Buffer& results = deposits ? deposits_ : results_;

  cl::Kernel& kernel = kernel_for(into);
  set_arguments(kernel, from.memory(),
                static_cast<cl_long>(from.offset_of(run.begin) / from.element_bytes()),
                cl_long{run.size()}, results);
  check(device_.run(kernel, {groups * group_size_}, {group_size_}), "summing");
  check(device_.queue().enqueueReadBuffer(results, CL_TRUE, 0, bytes, read_back_.data()),
        "running a kernel");
  for (std::size_t at = 0; deposits && at < read_back_.size(); ++at) {
    const auto total = static_cast<std::uint64_t>(read_back_[at]);
    read_back_[at] = static_cast<int64_t>(total - std::exchange(deposited_[at], total));
  }

  for (std::size_t at = width; at < read_back_.size() && into.wanted() == summary::kind::sum; ++at)
    read_back_[at % width] += read_back_[at];
  if (into.wanted() == summary::kind::sum) return into.add_words({read_back_.data(), width});
  for (std::size_t at = 0; at < read_back_.size(); at += width)
    into.add_keys(read_back_[at], read_back_[at + 1]);
}

region summariser::add_long_runs(const device_buffer& from, const region& elements, summary& into) {
  if (!is_able_ || elements.count() < shortest_run) return elements;
  region_builder added;
  for (const block& part : blocks_of(elements)) {
    for (int64_t i = 0; i < part.runs && part.length >= shortest_run; ++i) {
      const span run = part.run(i);
      for (int64_t at = run.begin; at < run.end; at += longest_run)
        add_run(from, {at, std::min(at + longest_run, run.end)}, into);
      added.append(run);
    }
  }
  return elements - added.finish();
}

} // namespace dcl
