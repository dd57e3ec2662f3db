// N-body in MPI and OpenCL, without dcl. Each rank advances its groups of bodies with the kernel of
// `--source`, and an all-gather then gives every rank all the positions.
#include <algorithm>
#include <array>

#include "bench/support/opencl.hpp"

namespace by_hand {
namespace {

constexpr int group = 64;
constexpr int body_bytes = sizeof(cl_float4);

struct kernel_settings {
  cl_int count;
  cl_float dt = 0.01F;
  cl_float softening = 0.1F;
};

outcome simulate(const settings& given) {
  const cl::Device device = choose_device(given);
  const cl::Context context(device);
  const cl::Program program = built(context, given, given.source);
  const cl::CommandQueue queue(context, device);

  const int groups = (given.n + group - 1) / group;
  if (groups < given.ranks) throw std::runtime_error("each rank needs a group of bodies");
  const auto first_body = [&](int rank) { return group * given.start_of(rank, groups); };
  std::vector<int> starts;
  std::vector<int> counts;
  for (int rank = 0; rank < given.ranks; ++rank) {
    starts.push_back(body_bytes * first_body(rank));
    counts.push_back(body_bytes * std::min(first_body(rank + 1), given.n) - starts.back());
  }
  const bool is_even = std::count(counts.begin(), counts.end(), counts[0]) == given.ranks;
  const std::size_t bytes = std::size_t{body_bytes} * given.n;
  const std::size_t begin = starts[given.rank];
  const std::size_t end = begin + counts[given.rank];

  const std::array positions{twin_buffer(queue, bytes, given.on_gpu),
                             twin_buffer(queue, bytes, given.on_gpu)};
  const cl::Buffer velocity(context, CL_MEM_READ_WRITE, bytes);
  const auto advance_into = [&](int target) {
    return bound_kernel(program, "advance", positions[1 - target].device, positions[target].device,
                        velocity, kernel_settings{given.n}, cl::Local(group * body_bytes));
  };
  const std::array into{advance_into(0), advance_into(1)};
  const cl::NDRange offset(first_body(given.rank));
  const cl::NDRange items(first_body(given.rank + 1) - first_body(given.rank));

  const auto share = [&](const twin_buffer& moved) {
    moved.download(begin, end);
    queue.finish();
    if (is_even) {
      MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, moved.host, counts[0], MPI_BYTE, MPI_COMM_WORLD);
    } else {
      MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, moved.host, counts.data(), starts.data(), MPI_BYTE,
                     MPI_COMM_WORLD);
    }
    // One copy of a little more is quicker than two.
    moved.upload(begin == 0 ? end : 0, end == bytes ? begin : bytes);
  };
  const double seconds = timed([&] {
    queue.enqueueNDRangeKernel(
        bound_kernel(program, "seed", positions[0].device, velocity, given.n), cl::NullRange,
        cl::NDRange(given.n));
    throttle alone;
    for (int step = 0; step < given.steps; ++step) {
      const int target = 1 - step % 2;
      queue.enqueueNDRangeKernel(into[target], offset, items, cl::NDRange(group));
      given.ranks > 1 ? share(positions[target]) : alone.after_step(queue, step);
    }
    queue.finish();
  });
  return {seconds, positions[given.steps % 2].read(begin, end)};
}

} // namespace
} // namespace by_hand

int main(int argc, char** argv) {
  return by_hand::run_ranks(argc, argv, {{"basic"}, by_hand::simulate});
}
