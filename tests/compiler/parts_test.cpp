// An edited kernel, run in parts, against the user's own kernel, run whole.
#include <CL/cl.h>

#include <catch2/catch.hpp>

#include "dsl/text.hpp"

namespace {

using sizes = std::array<std::size_t, 2>;
constexpr std::size_t values = 40;
constexpr std::size_t out_of_range = 23;
constexpr sizes global{6, 10};
constexpr sizes local{3, 2};
constexpr sizes offset{5, 7};

void ok(cl_int status) { REQUIRE(status == CL_SUCCESS); }

template <typename Handle>
using owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

class device {
public:
  device() {
    cl_platform_id platform = nullptr;
    ok(clGetPlatformIDs(1, &platform, nullptr));
    ok(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &id_, nullptr));
    context_.reset(clCreateContext(nullptr, 1, &id_, nullptr, nullptr, nullptr));
    queue_.reset(clCreateCommandQueue(context_.get(), id_, 0, nullptr));
  }

  owned<cl_kernel> build(const char* path) {
    const std::string source = dcl::dsl::read_text(path, 1U << 20U);
    const char* text = source.c_str();
    const owned<cl_program> program(
        clCreateProgramWithSource(context_.get(), 1, &text, nullptr, nullptr), clReleaseProgram);
    ok(clBuildProgram(program.get(), 1, &id_, "-cl-std=CL1.2 -w", nullptr, nullptr));
    return {clCreateKernel(program.get(), "outer", nullptr), clReleaseKernel};
  }

  /// Passes one buffer, which holds only these items' rows, for all of the kernel's global
  /// pointers.
  std::vector<cl_ulong> run(cl_kernel kernel, sizes items, const std::size_t* first) {
    std::vector<cl_ulong> rows(items[0] * items[1] * values, 3);
    std::vector<cl_uint> dimensions{0, 1, 2, 3};
    const owned<cl_mem> data = upload(rows);
    const owned<cl_mem> constants = upload(dimensions);
    for (cl_uint i = 0; i < 5; ++i) {
      cl_mem passed = i == 1 ? constants.get() : data.get();
      ok(clSetKernelArg(kernel, i, sizeof(cl_mem), &passed));
    }
    ok(clEnqueueNDRangeKernel(queue_.get(), kernel, 2, first, items.data(), local.data(), 0,
                              nullptr, nullptr));
    ok(clEnqueueReadBuffer(queue_.get(), data.get(), CL_TRUE, 0, rows.size() * sizeof(cl_ulong),
                           rows.data(), 0, nullptr, nullptr));
    return rows;
  }

private:
  template <typename Value>
  owned<cl_mem> upload(std::vector<Value>& from) {
    return {clCreateBuffer(context_.get(), CL_MEM_COPY_HOST_PTR, from.size() * sizeof(Value),
                           from.data(), nullptr),
            clReleaseMemObject};
  }

  cl_device_id id_ = nullptr;
  owned<cl_context> context_{nullptr, clReleaseContext};
  owned<cl_command_queue> queue_{nullptr, clReleaseCommandQueue};
};

} // namespace

TEST_CASE("The parts of a launch see the ids, sizes and indices of the whole") {
  device on;
  std::vector<cl_ulong> whole = on.run(on.build(DCL_PLAIN).get(), global, offset.data());
  for (std::size_t row = 0; row < whole.size(); row += values) whole[row + out_of_range] = 11;

  const owned<cl_kernel> edited = on.build(DCL_EDITED);
  std::vector<cl_ulong> parts;
  for (const auto& [first_row, rows] : {sizes{0, 2}, sizes{2, 6}, sizes{8, 2}}) {
    const auto shift = static_cast<cl_long>(parts.size());
    for (cl_uint i = 5; i < 9; ++i) ok(clSetKernelArg(edited.get(), i, sizeof shift, &shift));
    cl_ulong16 launch{};
    const auto set = [&](int lane, std::array<cl_ulong, 3> triple) {
      std::copy(triple.begin(), triple.end(), launch.s + lane);
    };
    set(dcl::launch_lane::first_item, {offset[0], offset[1] + first_row, 0});
    set(dcl::launch_lane::first_group, {0, first_row / local[1], 0});
    set(dcl::launch_lane::global_size, {global[0], global[1], 1});
    set(dcl::launch_lane::group_count, {global[0] / local[0], global[1] / local[1], 1});
    set(dcl::launch_lane::global_offset, {offset[0], offset[1], 0});
    ok(clSetKernelArg(edited.get(), 9, sizeof launch, &launch));
    const std::vector<cl_ulong> part = on.run(edited.get(), {global[0], rows}, nullptr);
    parts.insert(parts.end(), part.begin(), part.end());
  }
  CHECK(whole[whole.size() - values + 5] == offset[1] + global[1] - 1);
  CHECK(parts == whole);
}
