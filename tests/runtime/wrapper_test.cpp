#include <catch2/catch.hpp>

#include "runtime/devices/device.hpp"
#include "runtime/devices/driver_settings.hpp"
#include "runtime/devices/wrapped_kernel.hpp"

using namespace dcl;

TEST_CASE("a wrapper passes its constants and its other arguments on, and counts groups by unit") {
  prepare_drivers(1, false);
  device on(find_devices().back());
  source_description source{"a test",
                            R"(
    typedef struct { int a; float b; } pair;
    kernel void fill(global long* to, char fixed, pair given, local int* scratch) {
      to[get_global_id(0)] = fixed * 100 + given.a;
    })",
                            "-cl-kernel-arg-info",
                            {}};
  source.text +=
      wrapper_text(on.kernel(source, "fill"), {{{1, -3}}, "dcl_unit = get_group_id(0) % 3;"});
  cl::Kernel wrapper = on.kernel(source, wrapper_name);

  std::vector<cl_long> values(40);
  std::vector<cl_uint> counts(most_units_counted);
  const cl::Buffer to(on.context(), values.begin(), values.end(), false);
  const cl::Buffer counted(on.context(), counts.begin(), counts.end(), false);
  set_arguments(wrapper, to, cl_char{9}, std::array<cl_int, 2>{7, 0}, cl::Local(4), counted);
  REQUIRE(on.run(wrapper, {40}, {4}) == CL_SUCCESS);
  cl::copy(on.queue(), to, values.begin(), values.end());
  cl::copy(on.queue(), counted, counts.begin(), counts.end());

  CHECK(values == std::vector<cl_long>(40, -293));
  counts.resize(4);
  CHECK(counts == std::vector<cl_uint>{4, 3, 3, 0});
}
