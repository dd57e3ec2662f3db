#include <bit>

#include "jobs/calibrate/probes.hpp"
#include "runtime/execution/device/device_context.hpp"

namespace dcl::calibrate {
namespace {

/// `compute` has enough independent chains to fill a core, so that it shows threads which share
/// one.
constexpr const char* probe_kernels = R"(
kernel void nothing(global float* a) { if (get_global_id(0) == 1 << 30) a[0] = 0; }
kernel void stream(global float4* a) { a[get_global_id(0)] += 1; }
kernel void compute(global float* a) {
  float16 w = a[get_global_id(0)] + (float16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  float16 x = w + 16, y = w + 32, z = w + 48;
  for (int i = 0; i < 128; ++i) {
    w = w * 0.5f + 0.25f;
    x = x * 0.5f + 0.25f;
    y = y * 0.5f + 0.25f;
    z = z * 0.5f + 0.25f;
  }
  w += x + y + z;
  const float4 total = w.lo.lo + w.lo.hi + w.hi.lo + w.hi.hi;
  a[get_global_id(0)] = total.x + total.y + total.z + total.w;
})";
constexpr double operations_of_compute = 128 * 64 * 2;
constexpr std::size_t group_size = 128;

class probed_device {
public:
  probed_device(const backend::device_info& described, std::size_t ranks_on_node)
      : device(described) {
    // Together, a node's ranks stream far more than its caches hold.
    const std::size_t wanted = described.is_gpu ? 1 << 30 : (std::size_t{1} << 29) / ranks_on_node;
    bytes = std::bit_floor(std::min<std::size_t>(
        {std::max<std::size_t>(wanted, 1 << 22),
         static_cast<std::size_t>(described.largest_allocation),
         static_cast<std::size_t>(described.memory_bytes) / 4 / ranks_on_node}));
    memory = device.allocate(bytes);
    device.clear(*memory, 0, bytes);
    for (const char* name : {"nothing", "stream", "compute"}) {
      kernels_[name] =
          device.load(backend::source_kernel{{"the probes", probe_kernels, "", {}}, name});
      kernels_[name]->set_memory(0, memory.get());
      run(name, group_size);
    }
  }

  void run(const std::string& name, std::size_t items, int times = 1) {
    backend::kernel& kernel = *kernels_.at(name);
    for (int i = 0; i < times; ++i)
      device.launch(kernel, backend::grid::of_row(static_cast<int64_t>(items), group_size));
    device.finish();
  }

  /// Those that keep it computing for a few milliseconds, as a part of a job would.
  std::size_t items_to_compute() {
    std::size_t items = group_size * 16;
    while (items < bytes / sizeof(float) &&
           median_seconds(1, [&] { run("compute", items); }) < 2e-3)
      items *= 2;
    return items;
  }

  device::device_context device;
  std::size_t bytes = 0;
  backend::memory_ptr memory;

private:
  std::map<std::string, backend::kernel_ptr> kernels_;
};

void measure_copies(probed_device& probed, forecast::machine::device_figures& into) {
  const std::size_t bytes = std::min<std::size_t>(probed.bytes, 1 << 26);
  const std::shared_ptr<std::byte> host = probed.device.driver().allocate_pinned(bytes);
  const auto each_way = [&](std::size_t size, int trials) {
    const auto both_ways = [&] {
      probed.device.read({host.get(), size}, *probed.memory);
      probed.device.write(*probed.memory, 0, {host.get(), size});
    };
    return median_seconds(trials, both_ways) / 2;
  };
  into.copy_latency_seconds = each_way(8, 101);
  into.copy_bytes_per_second = static_cast<double>(bytes) / each_way(bytes, 5);
}

/// The first of the team hears from all the others, and then answers them.
void meet(comm::network& ranks, const std::vector<int>& team) {
  std::vector<std::byte> tokens(team.size());
  const bool is_first = ranks.rank() == team.front();
  for (const bool is_arriving : {true, false}) {
    for (std::size_t i = is_first ? 1 : 0; i < (is_first ? team.size() : 1); ++i) {
      if (is_arriving == is_first) {
        ranks.receive(team[i], 0, &tokens[i], 1);
      } else {
        ranks.send(team[i], 0, &tokens[i], 1);
      }
    }
    ranks.wait();
  }
}

} // namespace

void measure_device(comm::network& ranks, const std::vector<int>& team,
                    const backend::device_info& own, forecast::machine::device_figures& into) {
  // One rank has a GPU to itself, but a CPU is measured by all the ranks that divide it.
  const std::vector<int> working = own.is_gpu && !team.empty() ? std::vector{team.front()} : team;
  const bool works = std::ranges::count(working, ranks.rank()) > 0;
  const auto sharers = static_cast<double>(working.size());
  std::optional<probed_device> probed;
  std::size_t items = 0;
  constexpr int in_a_row = 8;
  const auto operations = [&] {
    return operations_of_compute * static_cast<double>(items) * in_a_row;
  };
  if (ranks.rank() == 0) {
    probed.emplace(own, working.size());
    constexpr int launches = 200;
    into.launch_seconds =
        median_seconds(9, [&] { probed->run("nothing", group_size, launches); }) / launches;
    measure_copies(*probed, into);
    items = probed->items_to_compute();
    if (!own.is_gpu) {
      into.unit_operations_per_second = operations() / own.compute_units / median_seconds(15, [&] {
                                          probed->run("compute", items, in_a_row);
                                        });
    }
  }
  rest_until_all_are_here(ranks);
  items = std::stoull(ranks.broadcast(std::to_string(items)));

  if (works) {
    if (!probed) probed.emplace(own, working.size());
    // In step, since ranks that exchange halos go at the pace of the slowest.
    const auto together = [&](const char* name, std::size_t size, int times) {
      for (int i = 0; i < times; ++i) {
        probed->run(name, size);
        meet(ranks, working);
      }
    };
    // One long trial, since a job pays for the rare slow steps too.
    constexpr int rounds = 15;
    together("compute", items, in_a_row);
    into.operations_per_second = sharers * rounds * operations() / seconds_for([&] {
                                   together("compute", items, rounds * in_a_row);
                                 });
    into.bytes_per_second =
        sharers * 2 * static_cast<double>(probed->bytes) /
        median_seconds(5, [&] { together("stream", probed->bytes / (4 * sizeof(float)), 1); });
  }
  rest_until_all_are_here(ranks);
}

} // namespace dcl::calibrate
