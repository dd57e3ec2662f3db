#include "runtime/studies/count/count_launch.hpp"

#include <fmt/ranges.h>

#include <numeric>

#include "runtime/studies/count/count_library.hpp"
#include "runtime/studies/count/read_record.hpp"

namespace dcl::count {
namespace {

constexpr std::size_t most_row_words = 1 << 22;
constexpr std::size_t most_trace_words = 1 << 23;
constexpr std::size_t most_traced_items = 8192;
/// More than any cache that a model is likely to have.
constexpr double widest_footprint = 1 << 28;
constexpr trace::instant longest_run = 100'000'000;

/// Where the launch leaves its groups to the driver, stretches of a row. A row's rest is left out.
geometry in_groups(geometry sizes) {
  constexpr int64_t usual_width = 256;
  if (sizes.has_local) return sizes;
  sizes.has_local = true;
  sizes.local[0] = std::min(sizes.global[0], usual_width);
  for (int64_t width = sizes.local[0]; width >= usual_width / 4; --width) {
    if (sizes.global[0] % width != 0) continue;
    sizes.local[0] = width;
    break;
  }
  return sizes;
}

/// Steps of this size visit every group, and any number of them are spread evenly.
std::size_t golden_stride(std::size_t groups) {
  auto stride = static_cast<std::size_t>(0.618034 * static_cast<double>(groups));
  while (std::gcd(stride, groups) != 1) ++stride;
  return stride;
}

class counter {
public:
  counter(device::device_context& on, const launch_to_count& launch)
      : device_(on),
        launch_(launch),
        sizes_(in_groups(launch.sizes)),
        groups_(group_box::whole(sizes_).count()),
        layout_(layout_for(*launch.described.variants->counting)),
        described_(with_hidden_parameters(launch.described)),
        record_(on.allocate(layout_.words() * sizeof(std::uint32_t))),
        kernel_(on, on.load(backend::source_kernel{source(), variant_kernel_name}), described_,
                {}) {
    launch.pass_arguments(kernel_);
  }

  energy::kernel_counts count() {
    const triple& items = sizes_.global;
    energy::kernel_counts counts{static_cast<double>(items[0] * items[1] * items[2]),
                                 static_cast<double>(layout_.group_items), launch_.buffer_bytes};
    count_request asked{.recorded = layout_.recorded_groups, .traced = layout_.traced_groups};
    // Groups that may wait for one another must all run, and in their own order.
    const bool runs_whole = !launch_.described.variants->is_orderless;
    if (runs_whole) {
      asked.recorded_every = groups_ / asked.recorded;
    } else {
      asked.stride = golden_stride(groups_);
      asked.first = groups_ / 2;
    }
    const std::size_t groups = runs_whole ? groups_ : asked.recorded;
    const std::vector<std::uint32_t> record = run(asked, groups, layout_.words());
    add_features({layout_, record}, counts);
    if (groups == groups_) {
      counts.runs = {footprint_in(record, static_cast<double>(groups * layout_.group_items))};
    } else {
      counts.runs = footprints();
    }
    return counts;
  }

private:
  /// Those that the device runs at once.
  [[nodiscard]] std::size_t wave(std::size_t group_items) const {
    const backend::device_info& info = device_.info();
    const std::size_t items = info.compute_units * (info.can.has_warps ? 2048 : 8192);
    return std::clamp<std::size_t>(items / group_items, 1, groups_);
  }

  [[nodiscard]] record_layout layout_for(const counting_kernel& kernel) const {
    record_layout layout{
        kernel, static_cast<std::size_t>(sizes_.local[0] * sizes_.local[1] * sizes_.local[2])};
    layout.recorded_groups = std::clamp<std::size_t>(
        most_row_words / kernel.blocks.size() / layout.group_items, 1, wave(layout.group_items));
    const std::size_t traced_items =
        std::min(most_trace_words / (layout.trace_words() + 1), most_traced_items);
    layout.traced_groups =
        std::clamp<std::size_t>(traced_items / layout.group_items, 1, layout.recorded_groups);
    return layout;
  }

  static kernel_description with_hidden_parameters(kernel_description described) {
    described.name = "dcl_count";
    described.parameters.resize(described.parameters.size() + 2);
    return described;
  }

  [[nodiscard]] source_description source() const {
    const counting_kernel& kernel = layout_.kernel;
    std::string text = fmt::format(
        "#define DCL_COUNT_BLOCKS {}\n#define DCL_COUNT_SITES {}\n"
        "#define DCL_COUNT_GROUP {}\n#define DCL_COUNT_SAVES",
        kernel.blocks.size(), layout_.sites(), fmt::join(sizes_.local, ", "));
    for (std::size_t block = 0; block < kernel.blocks.size(); ++block)
      text += fmt::format(" DCL_COUNT_SAVE({})", block);
    return {"its counting form", text + count_library + kernel.text, launch_.options, {}};
  }

  std::vector<std::uint32_t> run(count_request asked, std::size_t groups, std::size_t words) {
    asked.groups = groups_;
    asked.groups_along_x = sizes_.groups(0);
    asked.groups_along_y = sizes_.groups(1);
    const std::size_t hidden = launch_.described.parameters.size();
    kernel_.built().set_memory(hidden, record_.get());
    kernel_.built().set_value(hidden + 1, std::as_bytes(std::span(&asked, 1)));
    std::vector<std::uint32_t> record(words);
    device_.clear(*record_, 0, words * sizeof(std::uint32_t));
    device_.finish();
    kernel_.run(sizes_, {{span{0, static_cast<int64_t>(groups)}, span{0, 1}, span{0, 1}}});
    device_.read(std::as_writable_bytes(std::span(record)), *record_);
    launch_.restore();
    return record;
  }

  /// From the middle of the launch.
  std::vector<energy::run_footprint> footprints() {
    std::vector<energy::run_footprint> runs;
    for (std::size_t groups = wave(layout_.group_items);; groups = std::min(2 * groups, groups_)) {
      const trace::instant began = trace::clock_now();
      runs.push_back(footprint_in(run({.first = (groups_ - groups) / 2}, groups, layout_.row_of(0)),
                                  static_cast<double>(groups * layout_.group_items)));
      if (groups == groups_ || runs.back().bytes > widest_footprint ||
          trace::clock_now() - began > longest_run)
        return runs;
    }
  }

  device::device_context& device_;
  const launch_to_count& launch_;
  geometry sizes_;
  std::size_t groups_;
  record_layout layout_;
  kernel_description described_;
  backend::memory_ptr record_;
  kernels::device_kernel kernel_;
};

} // namespace

energy::kernel_counts count_launch(device::device_context& on, const launch_to_count& launch) {
  return counter(on, launch).count();
}

} // namespace dcl::count
