// Heat in MPI and OpenCL, without dcl: the baseline for dcl's speed.
#include <array>
#include <utility>

#include "bench/heat/plate_part.hpp"
#include "bench/support/opencl.hpp"

namespace by_hand {
namespace {

// The arithmetic of examples/heat, made for a part: it has no test of the row, and one launch can
// take both edges. `--source` gives a kernel with the parameters of examples/heat instead.
constexpr const char* own_kernel = R"(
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

constexpr const char* seeding = R"(
kernel void seed_part(global float* part, int n, int first_row) {
  const uint x = get_global_id(0);
  const uint y = first_row + get_global_id(1);
  const uint mixed = (x * 2654435761u + 1u) * (y * 2246822519u + 3u);
  part[get_global_id(1) * n + x] = as_float(0x3f800000u | mixed >> 9);
}
)";

/// Some rows, with a kernel for each direction of the swap whose arguments are set only once.
struct band {
  std::array<cl::Kernel, 2> into;
  cl::NDRange items;
  /// One for each launch.
  std::vector<cl::NDRange> offsets;
};

struct neighbour {
  int rank;
  int edge_row;
  int ghost_row;
  float* outgoing;
  /// Two, so that one can receive while the device still reads the other.
  std::array<float*, 2> incoming;
};

class slab {
public:
  slab(const settings& given, const cl::Device& device)
      : given_(given),
        part_(given, given.rank),
        overlaps_(!given.has("no-overlap")),
        context_(device),
        program_(
            built(context_, given, seeding + (given.source.empty() ? own_kernel : given.source))),
        compute_(context_, device),
        transfer_(context_, device),
        pinned_(context_, CL_MEM_ALLOC_HOST_PTR, part_.bytes(6)) {
    for (int field = 0; field < 2; ++field) {
      const std::size_t bytes = part_.bytes(part_.held_rows());
      fields_[field] = given.on_gpu ? cl::Buffer(context_, CL_MEM_READ_WRITE, bytes)
                                    : in_place_.emplace_back(compute_, bytes, false).device;
    }

    auto* staging = static_cast<float*>(transfer_.enqueueMapBuffer(
        pinned_, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, part_.bytes(6)));
    const auto add_neighbour = [&](int other, int edge_row, int ghost_row) {
      float* own = staging + 3 * neighbours_.size() * given.n;
      neighbours_.push_back({other, edge_row, ghost_row, own, {own + given.n, own + 2 * given.n}});
    };
    if (part_.has_above) add_neighbour(given.rank - 1, part_.top, 0);
    if (part_.has_below) add_neighbour(given.rank + 1, part_.bottom, part_.bottom + 1);

    if (!given.on_gpu) group_ = cl::NDRange(part_.group_width(), 1);
    interior_ = make_band(part_.top + 1, 1, part_.bottom - part_.top - 1);
    edges_ = make_band(part_.has_above ? part_.top : part_.bottom, part_.bottom - part_.top,
                       static_cast<int>(neighbours_.size()));
    whole_ = make_band(1, 1, part_.launched_rows());
  }

  void run() {
    for (const cl::Buffer& field : fields_) {
      compute_.enqueueNDRangeKernel(
          bound_kernel(program_, "seed_part", field, given_.n, part_.first_in_plate), cl::NullRange,
          cl::NDRange(given_.n, part_.held_rows()), group_);
    }
    throttle alone;
    for (int step = 0; step < given_.steps; ++step) {
      const int target = 1 - step % 2;
      if (neighbours_.empty()) {
        launch(whole_, target);
        alone.after_step(compute_, step);
      } else if (!given_.on_gpu) {
        step_in_place(target);
      } else if (overlaps_) {
        step_on_two_queues(target);
      } else {
        launch(whole_, target);
        exchange(compute_, target, nullptr, nullptr);
      }
    }
    transfer_.finish();
    compute_.finish();
  }

  std::vector<std::byte> result() {
    std::vector<std::byte> values(part_.bytes(part_.bottom - part_.top + 1));
    compute_.enqueueReadBuffer(fields_[given_.steps % 2], CL_TRUE, part_.bytes(part_.top),
                               values.size(), values.data());
    return values;
  }

private:
  band make_band(int first_row, int row_stride, int count) {
    const bool is_own = given_.source.empty();
    band made;
    for (int target = 0; target < 2; ++target) {
      made.into[target] =
          bound_kernel(program_, "diffuse", fields_[1 - target], fields_[target], given_.n, alpha);
      if (!is_own) continue;
      made.into[target].setArg(4, first_row);
      made.into[target].setArg(5, row_stride);
    }
    const int launches = is_own || row_stride == 1 ? 1 : count;
    made.items = cl::NDRange(given_.n, launches == 1 ? count : 1);
    for (int i = 0; i < launches; ++i)
      made.offsets.push_back(is_own ? cl::NullRange : cl::NDRange(0, first_row + i * row_stride));
    return made;
  }

  void launch(const band& rows, int target, const std::vector<cl::Event>* after = nullptr,
              cl::Event* done = nullptr) {
    for (const cl::NDRange& offset : rows.offsets) {
      compute_.enqueueNDRangeKernel(rows.into[target], offset, rows.items, group_, after,
                                    &offset == &rows.offsets.back() ? done : nullptr);
    }
  }

  /// On a CPU, MPI reads and writes the rows where they lie.
  void step_in_place(int target) {
    launch(overlaps_ ? edges_ : whole_, target);
    compute_.finish();
    std::byte* rows = in_place_[target].host;
    MPI_Request* request = requests_.data();
    for (const neighbour& other : neighbours_) {
      MPI_Irecv(rows + part_.bytes(other.ghost_row), given_.n, MPI_FLOAT, other.rank, 0,
                MPI_COMM_WORLD, request++);
      MPI_Isend(rows + part_.bytes(other.edge_row), given_.n, MPI_FLOAT, other.rank, 0,
                MPI_COMM_WORLD, request++);
    }
    if (overlaps_) {
      launch(interior_, target);
      // Waiting on MPI spins, and would take a core from the device.
      compute_.finish();
    }
    MPI_Waitall(static_cast<int>(2 * neighbours_.size()), requests_.data(), MPI_STATUSES_IGNORE);
  }

  void step_on_two_queues(int target) {
    launch(edges_, target, &ghosts_written_, &edges_done_.front());
    compute_.flush();
    launch(interior_, target);
    compute_.flush();
    ghosts_written_.resize(1);
    exchange(transfer_, target, &edges_done_, &ghosts_written_.front());
    transfer_.flush();
  }

  /// Its one blocking read also keeps the host from running more than a step ahead.
  void exchange(cl::CommandQueue& queue, int target, const std::vector<cl::Event>* after,
                cl::Event* written) {
    MPI_Request* request = requests_.data();
    for (const neighbour& other : neighbours_) {
      MPI_Irecv(other.incoming[target], given_.n, MPI_FLOAT, other.rank, 0, MPI_COMM_WORLD,
                request++);
    }
    for (const neighbour& other : neighbours_) {
      const cl_bool blocking = &other == &neighbours_.back() ? CL_TRUE : CL_FALSE;
      queue.enqueueReadBuffer(fields_[target], blocking, part_.bytes(other.edge_row),
                              part_.bytes(1), other.outgoing, std::exchange(after, nullptr));
    }
    for (const neighbour& other : neighbours_) {
      MPI_Isend(other.outgoing, given_.n, MPI_FLOAT, other.rank, 0, MPI_COMM_WORLD, request++);
    }
    MPI_Waitall(static_cast<int>(2 * neighbours_.size()), requests_.data(), MPI_STATUSES_IGNORE);
    for (const neighbour& other : neighbours_) {
      queue.enqueueWriteBuffer(fields_[target], CL_FALSE, part_.bytes(other.ghost_row),
                               part_.bytes(1), other.incoming[target], nullptr,
                               &other == &neighbours_.back() ? written : nullptr);
    }
  }

  const settings& given_;
  plate_part part_;
  bool overlaps_;
  cl::Context context_;
  cl::Program program_;
  cl::CommandQueue compute_;
  cl::CommandQueue transfer_;
  cl::Buffer pinned_;
  /// The fields' memory, on a CPU.
  std::vector<twin_buffer> in_place_;
  std::array<cl::Buffer, 2> fields_;
  cl::NDRange group_;
  band interior_, edges_, whole_;
  std::vector<neighbour> neighbours_;
  std::array<MPI_Request, 4> requests_{};
  std::vector<cl::Event> edges_done_{1};
  std::vector<cl::Event> ghosts_written_;
};

outcome simulate(const settings& given) {
  slab own(given, choose_device(given));
  outcome done{timed([&] { own.run(); }), {}};
  if (!given.output.empty()) done.values = own.result();
  return done;
}

} // namespace
} // namespace by_hand

int main(int argc, char** argv) {
  return by_hand::run_ranks(argc, argv, {{"no-overlap", "basic"}, by_hand::simulate});
}
