#include <catch2/catch.hpp>

#include "runtime/execution/device/all_devices.hpp"
#include "runtime/execution/device/device_context.hpp"

using namespace dcl;

TEST_CASE("a wrapper passes its constants and its other arguments on, and counts groups by unit") {
  device::prepare_drivers(1, false);
  device::device_context on(device::find_devices().back());
  const source_description source{"a test",
                                  R"(
    typedef struct { int a; float b; } pair;
    kernel void fill(global long* to, char fixed, pair given, local int* scratch) {
      to[get_global_id(0)] = fixed * 100 + given.a;
    })",
                                  "",
                                  {}};
  const backend::kernel_ptr wrapper = on.load(
      backend::source_kernel{source, "fill", 0, {{{{1, -3}}, "dcl_unit = get_group_id(0) % 3;"}}});

  std::vector<std::int64_t> values(40);
  std::vector<std::uint32_t> counts(backend::most_units_counted);
  const backend::memory_ptr to = on.allocate(values.size() * sizeof values[0]);
  const backend::memory_ptr counted = on.allocate(counts.size() * sizeof counts[0], counts.data());
  backend::set_arguments(*wrapper, *to, std::int8_t{9}, std::array<std::int32_t, 2>{7, 0});
  wrapper->set_local_bytes(3, 4);
  wrapper->set_memory(4, counted.get());
  on.launch(*wrapper, backend::grid::of_row(40, 4));
  on.read(std::as_writable_bytes(std::span(values)), *to);
  on.read(std::as_writable_bytes(std::span(counts)), *counted);

  CHECK(values == std::vector<std::int64_t>(40, -293));
  counts.resize(4);
  CHECK(counts == std::vector<std::uint32_t>{4, 3, 3, 0});
}
