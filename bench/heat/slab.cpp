#include "bench/heat/slab.hpp"

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <mpi.h>

#include <CL/opencl.hpp>
#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

namespace by_hand {
namespace {

// The arithmetic of examples/heat and seed.cl, on a slab with a ghost row on either side. The
// plate's first and last rows never change, so they are seeded in both buffers and never launched.
constexpr const char* kernels = R"(
kernel void seed(global float* slab, int n, int first_row) {
  const uint x = get_global_id(0);
  const uint y = first_row + get_global_id(1);
  const uint mixed = (x * 2654435761u + 1u) * (y * 2246822519u + 3u);
  slab[get_global_id(1) * n + x] = as_float(0x3f800000u | mixed >> 9);
}

kernel void diffuse(global const float* restrict src, global float* restrict dst, int n,
                    float alpha, int first_row, int row_stride) {
  const int x = get_global_id(0);
  const size_t i = (first_row + get_global_id(1) * row_stride) * n + x;
  const float here = src[i];
  if (x == 0 || x == n - 1) {
    dst[i] = here;
  } else {
    dst[i] = here + alpha * (src[i - 1] + src[i + 1] + src[i - n] + src[i + n] - 4.0f * here);
  }
}
)";
constexpr float alpha = 0.2F;

cl::Device choose_device(bool on_gpu, int rank_on_node) {
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> devices;
    platform.getDevices(on_gpu ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU, &devices);
    if (!devices.empty()) return devices[rank_on_node % devices.size()];
  }
  throw std::runtime_error("found no such OpenCL device");
}

/// Some rows, with a kernel for each direction of the swap whose arguments are set only once.
struct band {
  std::array<cl::Kernel, 2> into;
  cl::NDRange items;
};

struct neighbour {
  int rank;
  std::size_t edge_row;
  std::size_t ghost_row;
  float* outgoing;
  /// Two, so that one can receive while the device still reads the other.
  std::array<float*, 2> incoming;
};

class slab {
public:
  slab(const settings& given, const cl::Device& device)
      : given_(given),
        row_bytes_(sizeof(float) * given.n),
        context_(device),
        program_(context_, kernels, true),
        compute_(context_, device),
        transfer_(context_, device),
        pinned_(context_, CL_MEM_ALLOC_HOST_PTR, 6 * row_bytes_) {
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    first_row_ = static_cast<int>(std::int64_t{given.n} * rank / ranks);
    rows_ = static_cast<int>(std::int64_t{given.n} * (rank + 1) / ranks) - first_row_;
    for (cl::Buffer& field : fields_) {
      field = cl::Buffer(context_, CL_MEM_READ_WRITE, (rows_ + 2) * row_bytes_);
    }

    auto* staging = static_cast<float*>(transfer_.enqueueMapBuffer(
        pinned_, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, 6 * row_bytes_));
    const auto add_neighbour = [&](int other, std::size_t edge_row, std::size_t ghost_row) {
      float* own = staging + 3 * neighbours_.size() * given.n;
      neighbours_.push_back({other, edge_row, ghost_row, own, {own + given.n, own + 2 * given.n}});
    };
    const bool above = rank > 0;
    const bool below = rank + 1 < ranks;
    if (above) add_neighbour(rank - 1, 1, 0);
    if (below) add_neighbour(rank + 1, rows_, rows_ + 1);

    // Left to itself, PoCL may choose groups of 8 items, which it does not vectorise.
    if (!given.on_gpu) {
      int width = std::min(given.n, 4096);
      while (given.n % width != 0) --width;
      group_ = cl::NDRange(width, 1);
    }
    const int edge_count = static_cast<int>(neighbours_.size());
    interior_ = make_band(2, 1, rows_ - 2);
    edges_ = make_band(above ? 1 : rows_, rows_ - 1, edge_count);
    whole_ = make_band(above ? 1 : 2, 1, rows_ - 2 + edge_count);
  }

  void run() {
    seed();
    for (int step = 0; step < given_.steps; ++step) {
      const int target = 1 - step % 2;
      if (neighbours_.empty()) {
        step_alone(target, step);
      } else if (given_.overlap && !given_.basic) {
        step_on_two_queues(target);
      } else {
        step_on_one_queue(target);
      }
    }
    transfer_.finish();
    compute_.finish();
  }

  std::vector<float> result() {
    std::vector<float> values(std::size_t{1} * rows_ * given_.n);
    compute_.enqueueReadBuffer(fields_[given_.steps % 2], CL_TRUE, row_bytes_, rows_ * row_bytes_,
                               values.data());
    return values;
  }

private:
  template <typename... Arguments>
  cl::Kernel bound_kernel(const char* name, const Arguments&... arguments) {
    cl::Kernel kernel(program_, name);
    cl_uint index = 0;
    (kernel.setArg(index++, arguments), ...);
    return kernel;
  }

  band make_band(int first_row, int row_stride, int count) {
    const auto into = [&](int target) {
      return bound_kernel("diffuse", fields_[1 - target], fields_[target], given_.n, alpha,
                          first_row, row_stride);
    };
    return {{into(0), into(1)}, cl::NDRange(given_.n, count)};
  }

  void seed() {
    for (const cl::Buffer& field : fields_) {
      compute_.enqueueNDRangeKernel(bound_kernel("seed", field, given_.n, first_row_ - 1),
                                    cl::NullRange, cl::NDRange(given_.n, rows_ + 2));
    }
  }

  void launch(const band& rows, int target, const std::vector<cl::Event>* after = nullptr,
              cl::Event* done = nullptr) {
    compute_.enqueueNDRangeKernel(rows.into[target], cl::NullRange, rows.items, group_, after,
                                  done);
  }

  /// Keeps between one and two batches in the queue, so the device is never idle.
  void step_alone(int target, int step) {
    constexpr int batch = 128;
    if (step % batch != 0) return launch(whole_, target);
    if (step > 0) last_batch_.wait();
    launch(whole_, target, nullptr, &last_batch_);
    compute_.flush();
  }

  void step_on_two_queues(int target) {
    launch(edges_, target, &ghosts_written_, &edges_done_.front());
    compute_.flush();
    launch(interior_, target);
    compute_.flush();
    start_exchange(transfer_, target, &edges_done_);
    ghosts_written_.resize(1);
    finish_exchange(transfer_, target, &ghosts_written_.front());
    transfer_.flush();
  }

  /// The basic device overlaps too, with no events: the messages travel during the last launch.
  void step_on_one_queue(int target) {
    launch(given_.overlap ? edges_ : whole_, target);
    start_exchange(compute_, target, nullptr);
    if (given_.overlap) {
      launch(interior_, target);
      compute_.flush();
    }
    finish_exchange(compute_, target, nullptr);
  }

  /// Its one blocking read also keeps the host from running more than a step ahead.
  void start_exchange(cl::CommandQueue& queue, int target, const std::vector<cl::Event>* after) {
    MPI_Request* request = requests_.data();
    for (const neighbour& other : neighbours_) {
      MPI_Irecv(other.incoming[target], given_.n, MPI_FLOAT, other.rank, 0, MPI_COMM_WORLD,
                request++);
    }
    for (const neighbour& other : neighbours_) {
      const cl_bool blocking = &other == &neighbours_.back() ? CL_TRUE : CL_FALSE;
      queue.enqueueReadBuffer(fields_[target], blocking, other.edge_row * row_bytes_, row_bytes_,
                              other.outgoing, std::exchange(after, nullptr));
    }
    for (const neighbour& other : neighbours_) {
      MPI_Isend(other.outgoing, given_.n, MPI_FLOAT, other.rank, 0, MPI_COMM_WORLD, request++);
    }
  }

  void finish_exchange(cl::CommandQueue& queue, int target, cl::Event* written) {
    MPI_Waitall(static_cast<int>(2 * neighbours_.size()), requests_.data(), MPI_STATUSES_IGNORE);
    for (const neighbour& other : neighbours_) {
      queue.enqueueWriteBuffer(fields_[target], CL_FALSE, other.ghost_row * row_bytes_, row_bytes_,
                               other.incoming[target], nullptr,
                               &other == &neighbours_.back() ? written : nullptr);
    }
  }

  settings given_;
  std::size_t row_bytes_;
  int first_row_ = 0;
  int rows_ = 0;
  cl::Context context_;
  cl::Program program_;
  cl::CommandQueue compute_;
  cl::CommandQueue transfer_;
  cl::Buffer pinned_;
  std::array<cl::Buffer, 2> fields_;
  cl::NDRange group_;
  band interior_, edges_, whole_;
  std::vector<neighbour> neighbours_;
  std::array<MPI_Request, 4> requests_{};
  cl::Event last_batch_;
  std::vector<cl::Event> edges_done_{1};
  std::vector<cl::Event> ghosts_written_;
};

} // namespace

outcome simulate(const settings& given, int rank_on_node) {
  slab own(given, choose_device(given.on_gpu, rank_on_node));
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  own.run();
  MPI_Barrier(MPI_COMM_WORLD);
  return {MPI_Wtime() - start, given.keep ? own.result() : std::vector<float>{}};
}

} // namespace by_hand
