// The edits that carry the PTX of NVIDIA's OpenCL compiler over to CUDA.
#include <catch2/catch.hpp>

#include "core/errors.hpp"
#include "runtime/platform/cuda_driver/ptx_text.hpp"

using namespace dcl;
using Catch::Contains;

namespace {

std::string opencl_ptx(const std::string& parameters, const std::string& body) {
  return ".version 8.0\n.target sm_80, texmode_independent\n.address_size 64\n"
         ".const .align 4 .b8 table[4] = {1, 2, 3, 4};\n"
         ".entry k(\n" +
         parameters + "\n)\n{\n" + body + "\n\tret;\n}\n.metadata_section {\n}\n" + '\0';
}

constexpr const char* one_pointer = "\t.param .u64 .ptr .global .align 4 k_param_0";

} // namespace

TEST_CASE("a kernel's parameters are found, and lose their attributes") {
  const cuda_driver::loadable_ptx made =
      cuda_driver::for_cuda(opencl_ptx("\t.param .u64 .ptr .global .align 4 k_param_0,\n"
                                       "\t.param .u64 .ptr .shared .align 32 k_param_1,\n"
                                       "\t.param .align 128 .b8 k_param_2[128],\n"
                                       "\t.param .u16 k_param_3",
                                       "\tld.param.u64 \t%rd7, [k_param_1];"),
                            1);
  std::vector<std::pair<std::size_t, std::size_t>> found;
  for (const auto [bytes, alignment] : made.entries.at("k")) found.emplace_back(bytes, alignment);
  CHECK(found == decltype(found){{8, 0}, {8, 32}, {128, 0}, {2, 0}});
  CHECK_THAT(made.text, !Contains(".ptr") && !Contains("texmode") && !Contains("metadata"));
  CHECK_THAT(made.text, Contains("\tld.param.u64 \t%rd7, [k_param_1];\n\tret;"));
}

TEST_CASE("constants move to global memory only beside a constant pointer") {
  const std::string load = "\tld.const.f32 \t%f1, [%rd1];";
  CHECK_THAT(cuda_driver::for_cuda(opencl_ptx(one_pointer, load), 1).text,
             Contains(load) && Contains(".const .align 4 .b8 table"));
  CHECK_THAT(
      cuda_driver::for_cuda(opencl_ptx("\t.param .u64 .ptr .const .align 4 p", load), 1).text,
      !Contains("const") && Contains("ld.global.nc.f32"));
}

TEST_CASE("the registers of OpenCL's driver get a launch's values") {
  const auto reading = [](int number) {
    return cuda_driver::for_cuda(
        opencl_ptx(one_pointer, "\tmov.b32 \t%r1, %envreg" + std::to_string(number) + ";"), 2);
  };
  CHECK_THAT(reading(3).text, Contains("%r1, 0;"));
  CHECK_THAT(reading(7).text, Contains("%r1, %nctaid.y;"));
  CHECK_THAT(reading(9).text, Contains("%r1, 2;"));
  CHECK(reading(9).reads_dimensions);
  CHECK(!reading(7).reads_dimensions);
  CHECK_THROWS_AS(reading(12), input_error);
}
