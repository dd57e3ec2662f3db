#include <fmt/format.h>

#include <cmath>
#include <thread>
#include <utility>

#include "core/errors.hpp"
#include "jobs/calibrate/kept_probes.hpp"
#include "jobs/calibrate/power_probe.hpp"
#include "jobs/calibrate/probes.hpp"
#include "runtime/execution/device/device_context.hpp"
#include "runtime/files/checkpoint/checksum.hpp"
#include "runtime/platform/sensors/find_sensor.hpp"
#include "runtime/platform/sensors/steady_power.hpp"
#include "runtime/studies/count/count_launch.hpp"

namespace dcl::calibrate {
namespace {

/// The kinds are those of `probe_data`. A sparse field is zero but for one block in eight.
constexpr const char* filling_kernel = R"(
uint mixed(uint bits) {
  bits = (bits ^ bits >> 16) * 0x7FEB352Du;
  bits = (bits ^ bits >> 15) * 0x846CA68Bu;
  return bits ^ bits >> 16;
}
kernel void fill(global float* data, int kind) {
  const uint i = get_global_id(0);
  const float noise = (int)mixed(i) * 0x1p-31f * 0.98f;
  const float slope = abs((int)(i % 50021) - 25010) * 2e-5f;
  data[i] = kind == 0 ? noise : kind == 1 ? 0.4f + slope * slope * 1.7f
          : kind == 2 ? (mixed(i / 1024) % 8 == 0 ? noise : 0) : kind == 3 ? 0.6f : 0;
})";

/// With the measuring of speed, the whole stays under five minutes.
constexpr double most_seconds_for_kept = 280;

/// Those that are kept come first.
std::vector<int> probes_in_order() {
  std::vector<int> all(kept_probes.begin(), kept_probes.end());
  for (int number = 0; number < probes_generated; ++number) {
    if (std::ranges::count(kept_probes, number) == 0) all.push_back(number);
  }
  return all;
}

class power_bench {
public:
  power_bench(const backend::device_info& described, sensors::sensor meter)
      : sensor_(std::move(meter)), device_(described) {
    for (device::device_buffer* buffer : {&in_, &out_})
      buffer->cover(planner::span_layout({0, probe_buffer_bytes}));
  }

  energy::power_sample measure(int number) {
    const power_probe probe = built_probe(number);
    fill(probe.data);
    kernel_description described = probe_description();
    described.variants = std::make_shared<kernel_variants>(
        kernel_variants{{.is_orderless = true}, {}, probe.counting});
    const int64_t groups = std::max<int64_t>(
        std::llround(probe.groups_for_each_unit * device_.info().compute_units), 1);
    const geometry sizes{.global = {groups * probe.group_items, 1, 1},
                         .local = {probe.group_items, 1, 1},
                         .has_local = true};
    const auto pass_arguments = [&](kernels::device_kernel& to) {
      to.set_buffer(0, in_);
      to.set_buffer(1, out_);
      to.set_value(2, reinterpret_cast<const std::byte*>(&probe.trips));
    };
    kernels::device_kernel plain(
        device_, device_.load(backend::source_kernel{{"a probe", probe.text, "", {}}, "probe"}),
        described, {});
    pass_arguments(plain);
    const sensors::steady_power drawn = steadily([&] {
      plain.run(sizes, group_box::whole(sizes));
      device_.catch_up();
    });
    // The name tells whether samples are of the probes that this dcl has.
    const std::uint32_t digest = checkpoint::crc_share(std::as_bytes(std::span(probe.text)), 0);
    return {fmt::format("probe {} {:08x}", number, digest), drawn.watts, drawn.seconds,
            count::count_launch(
                device_, {described, "", sizes, 2.0 * probe_buffer_bytes, pass_arguments, [] {}})};
  }

  double idle_watts() {
    return steadily([] { std::this_thread::sleep_for(std::chrono::milliseconds(20)); }).watts;
  }

  double copied_byte_joules(double idle_watts) {
    constexpr std::size_t bytes = 1 << 26;
    fill(probe_data::random);
    const std::shared_ptr<std::byte> host = device_.driver().allocate_pinned(bytes);
    const sensors::steady_power drawn = steadily([&] {
      device_.read({host.get(), bytes}, in_.memory());
      device_.write(out_.memory(), 0, {host.get(), bytes});
    });
    return std::max(drawn.watts - idle_watts, 0.0) * drawn.seconds / (2 * bytes);
  }

private:
  sensors::steady_power steadily(const std::function<void()>& queue) {
    return measure_steadily(sensor_, queue, [&] { device_.finish(); });
  }

  void fill(probe_data wanted) {
    if (std::exchange(filled_, wanted) == wanted) return;
    const backend::kernel_ptr filling =
        device_.load(backend::source_kernel{{"the probes", filling_kernel, "", {}}, "fill"});
    backend::set_arguments(*filling, in_.memory(), static_cast<std::int32_t>(wanted));
    device_.launch(*filling, {1, {probe_buffer_bytes / sizeof(float), 1, 1}});
  }

  sensors::sensor sensor_;
  device::device_context device_;
  device::device_buffer in_{device_, scalar_type(scalar::f32), 0};
  device::device_buffer out_{device_, scalar_type(scalar::f32), 1};
  std::optional<probe_data> filled_;
};

} // namespace

std::optional<energy::power_samples> measure_power(const backend::device_info& own,
                                                   int ranks_on_node,
                                                   std::optional<int> probes) try {
  if (probes == 0) return std::nullopt;
  const sensors::sensor meter = sensors::sensor_of(own);
  if (!own.is_gpu && ranks_on_node > 1)
    throw sensors::sensor_fault("the probes need all its cores, and so -n 1");
  if (own.largest_allocation < probe_buffer_bytes || own.memory_bytes < 3 * probe_buffer_bytes ||
      !own.has_extension("cl_khr_fp64"))
    throw sensors::sensor_fault("the probes need 1.5 GiB of its memory, and doubles");
  const sensors::sensor::clock::time_point began = sensors::sensor::clock::now();
  std::vector<int> numbers = probes_in_order();
  numbers.resize(probes.value_or(kept_probes.size()));
  fmt::print(stderr, "dcl: measuring power with {}, at about 3 s each\n",
             counted(std::ssize(numbers), "probe"));
  power_bench bench(own, meter);
  energy::power_samples measured{own.model, own.is_gpu, own.compute_units, meter.about().cap_watts};
  for (const int number : numbers) {
    if (!probes && sensors::seconds_since(began) > most_seconds_for_kept) break;
    try {
      measured.samples.push_back(bench.measure(number));
    } catch (const input_error&) {
      fmt::print(stderr, "dcl: the driver refuses probe {}, which is left out\n", number);
    }
  }
  // Last, since a device that waits in the middle of a job is warm.
  measured.idle_watts = bench.idle_watts();
  measured.copied_byte_joules = own.is_gpu ? bench.copied_byte_joules(*measured.idle_watts) : 0;
  return measured;
} catch (const sensors::sensor_fault& fault) {
  fmt::print(stderr, "dcl: the power of {} is not measured: {}\n", own.model, fault.what());
  return std::nullopt;
}

} // namespace dcl::calibrate
