// Heat as StarPU-MPI tasks that launch the OpenCL kernel of `--source`.
//
// By default they run on StarPU's OpenCL worker. With `--cpu-worker` a CPU worker launches the
// kernel on StarPU's host memory, which saves copies, and can share one thread with MPI.
#include "bench/heat/plate_part.hpp"
#include "bench/support/opencl.hpp"

// After the OpenCL version is set.
#include <starpu.h>
#include <starpu_mpi.h>

#include <array>
#include <cstring>
#include <optional>

namespace by_hand {
namespace {

void require(int code, const char* doing) {
  if (code != 0) throw std::runtime_error(std::string("StarPU failed while ") + doing);
}

/// A row that goes to a neighbour, and one that comes from it, for each direction of the swap.
struct neighbour {
  int rank;
  int edge_row;
  int ghost_row;
  std::array<starpu_data_handle_t, 2> outgoing{};
  std::array<starpu_data_handle_t, 2> incoming{};
};

class task_graph {
public:
  explicit task_graph(const settings& given)
      : given_(given), part_(given, given.rank), on_cpu_worker_(given.has("cpu-worker")) {
    open_device();
    if (part_.has_above) neighbours_.push_back({given.rank - 1, part_.top, 0});
    if (part_.has_below) neighbours_.push_back({given.rank + 1, part_.bottom, part_.bottom + 1});
    for (int field = 0; field < 2; ++field) {
      const twin_buffer& memory =
          memory_.emplace_back(queue_, part_.bytes(part_.held_rows()), false);
      part_.seed(memory.host);
      fields_[field] = registered(memory.host, part_.held_rows());
      for (neighbour& other : neighbours_) {
        other.outgoing[field] = registered(new_row(memory.host, other.edge_row), 1);
        other.incoming[field] = registered(new_row(memory.host, other.ghost_row), 1);
      }
    }
    for (starpu_data_handle_t& row : last_) row = registered(new_row(memory_[0].host, 0), 1);
    starpu_codelet_init(&codelet_);
    codelet_.nbuffers = STARPU_VARIABLE_NBUFFERS;
    (on_cpu_worker_ ? codelet_.cpu_funcs : codelet_.opencl_funcs)[0] = [](void** data, void* of) {
      const piece& work = *static_cast<piece*>(of);
      work.graph->carry_out(work, data);
    };
    codelet_.opencl_flags[0] = STARPU_OPENCL_ASYNC;
  }

  void run() {
    const bool overlaps = !given_.has("no-overlap") && !neighbours_.empty();
    // StarPU's MPI thread sleeps when no message is awaited, even if it also has tasks to run.
    const int last_tag = given_.steps;
    require(starpu_mpi_irecv_detached(last_[0], given_.rank, last_tag, MPI_COMM_WORLD, nullptr,
                                      nullptr),
            "receiving");
    for (int step = 0; step < given_.steps; ++step) {
      const int source = step % 2;
      submit(pieces_[source][overlaps ? 1 : 0]);
      for (const neighbour& other : neighbours_) {
        require(starpu_mpi_irecv_detached(other.incoming[1 - source], other.rank, step,
                                          MPI_COMM_WORLD, nullptr, nullptr),
                "receiving");
        require(starpu_mpi_isend_detached(other.outgoing[1 - source], other.rank, step,
                                          MPI_COMM_WORLD, nullptr, nullptr),
                "sending");
      }
      if (overlaps) submit(pieces_[source][2]);
    }
    require(starpu_task_wait_for_all(), "waiting");
    require(starpu_mpi_isend_detached(last_[1], given_.rank, last_tag, MPI_COMM_WORLD, nullptr,
                                      nullptr),
            "sending");
    require(starpu_mpi_wait_for_all(MPI_COMM_WORLD), "waiting");
  }

  /// Brings the data home.
  std::vector<std::byte> close() {
    for (starpu_data_handle_t handle : handles_) starpu_data_unregister(handle);
    for (void* row : rows_) starpu_free(row);
    const std::byte* rows = memory_[given_.steps % 2].host;
    return {rows + part_.bytes(part_.top), rows + part_.bytes(part_.bottom + 1)};
  }

private:
  struct piece {
    task_graph* graph;
    int source;
    bool has_edges;
    bool has_interior;
  };

  void open_device() {
    if (on_cpu_worker_) {
      const cl::Device device = choose_device(given_);
      queue_ = cl::CommandQueue(cl::Context(device), device);
    } else {
      const int worker = starpu_worker_get_by_type(STARPU_OPENCL_WORKER, 0);
      if (worker < 0) throw std::runtime_error("StarPU found no OpenCL device");
      cl_command_queue queue = nullptr;
      starpu_opencl_get_queue(starpu_worker_get_devid(worker), &queue);
      queue_ = cl::CommandQueue(queue, true);
    }
    const cl::Program program = built(queue_.getInfo<CL_QUEUE_CONTEXT>(), given_, given_.source);
    kernel_ = bound_kernel(program, "diffuse", cl::Buffer(), cl::Buffer(), given_.n, alpha);
  }

  /// Pinned, if StarPU can.
  void* new_row(const std::byte* rows, int row) {
    require(starpu_malloc(&rows_.emplace_back(), part_.bytes(1)), "allocating");
    return std::memcpy(rows_.back(), rows + part_.bytes(row), part_.bytes(1));
  }

  starpu_data_handle_t registered(void* values, int rows) {
    starpu_vector_data_register(&handles_.emplace_back(), STARPU_MAIN_RAM,
                                reinterpret_cast<std::uintptr_t>(values), rows * given_.n,
                                sizeof(float));
    return handles_.back();
  }

  void submit(piece& work) {
    starpu_task* task = starpu_task_create();
    task->cl = &codelet_;
    task->cl_arg = &work;
    task->nbuffers = 0;
    const auto pass = [&](starpu_data_handle_t handle, starpu_data_access_mode mode) {
      task->handles[task->nbuffers] = handle;
      task->modes[task->nbuffers++] = mode;
    };
    pass(fields_[work.source], STARPU_RW);
    pass(fields_[1 - work.source], STARPU_RW);
    for (const neighbour& other : neighbours_) {
      if (!work.has_edges) break;
      pass(other.incoming[work.source], STARPU_R);
      pass(other.outgoing[1 - work.source], STARPU_W);
    }
    require(starpu_task_submit(task), "submitting a task");
  }

  static cl::Buffer on_device(void* data) {
    return cl::Buffer(reinterpret_cast<cl_mem>(STARPU_VECTOR_GET_DEV_HANDLE(data)), true);
  }
  static std::byte* on_host(void* data) {
    return reinterpret_cast<std::byte*>(STARPU_VECTOR_GET_PTR(data));
  }

  void copy_row(void* to, int to_row, void* from, int from_row) {
    if (on_cpu_worker_) {
      std::memcpy(on_host(to) + part_.bytes(to_row), on_host(from) + part_.bytes(from_row),
                  part_.bytes(1));
    } else {
      queue_.enqueueCopyBuffer(on_device(from), on_device(to), part_.bytes(from_row),
                               part_.bytes(to_row), part_.bytes(1));
    }
  }

  void launch(int first_row, int rows) {
    queue_.enqueueNDRangeKernel(
        kernel_, cl::NDRange(0, first_row), cl::NDRange(given_.n, rows),
        given_.on_gpu ? cl::NullRange : cl::NDRange(part_.group_width(), 1));
  }

  /// `data` is in the order of `submit`.
  void carry_out(const piece& work, void** data) {
    const std::size_t edges = work.has_edges ? neighbours_.size() : 0;
    for (int side = 0; side < 2; ++side)
      kernel_.setArg(side,
                     on_cpu_worker_ ? memory_[work.source ^ side].device : on_device(data[side]));
    for (std::size_t i = 0; i < edges; ++i)
      copy_row(data[0], neighbours_[i].ghost_row, data[2 + 2 * i], 0);
    if (!work.has_edges) {
      launch(part_.top + 1, part_.bottom - part_.top - 1);
    } else if (work.has_interior) {
      launch(1, part_.launched_rows());
    } else {
      for (const neighbour& other : neighbours_) launch(other.edge_row, 1);
    }
    if (on_cpu_worker_) queue_.finish();
    for (std::size_t i = 0; i < edges; ++i)
      copy_row(data[3 + 2 * i], 0, data[1], neighbours_[i].edge_row);
    queue_.flush();
  }

  const settings& given_;
  plate_part part_;
  bool on_cpu_worker_;
  cl::CommandQueue queue_;
  cl::Kernel kernel_;
  std::vector<twin_buffer> memory_;
  std::vector<void*> rows_;
  std::vector<starpu_data_handle_t> handles_;
  std::array<starpu_data_handle_t, 2> fields_{};
  /// The two ends of a message to this rank itself, which ends the run.
  std::array<starpu_data_handle_t, 2> last_{};
  std::vector<neighbour> neighbours_;
  starpu_codelet codelet_{};
  /// By source: the whole part, its edges and its interior.
  std::array<std::array<piece, 3>, 2> pieces_{
      {{{{this, 0, true, true}, {this, 0, true, false}, {this, 0, false, true}}},
       {{{this, 1, true, true}, {this, 1, true, false}, {this, 1, false, true}}}}};
};

void configure(const settings& given) {
  const bool on_cpu_worker = given.has("cpu-worker");
  const auto set = [](const char* name, const char* value) { setenv(name, value, 0); };
  set("STARPU_NCPU", on_cpu_worker ? "1" : "0");
  set("STARPU_NOPENCL", on_cpu_worker ? "0" : "1");
  if (!given.wants_gpu) set("STARPU_OPENCL_ONLY_ON_CPUS", "1");
  // The rank is bound already, and one worker leaves nothing to schedule.
  set("STARPU_WORKERS_NOBIND", "1");
  set("STARPU_SCHED", "eager");
  set("STARPU_SILENT", "1");
  set("STARPU_LIMIT_MAX_SUBMITTED_TASKS", "2048");
  set("STARPU_LIMIT_MIN_SUBMITTED_TASKS", "512");
  if (!given.has("one-thread")) return;
  set("STARPU_MPI_DRIVER_CALL_FREQUENCY", "1");
  set("STARPU_MPI_DRIVER_TASK_FREQUENCY", "1");
}

outcome simulate(const settings& given) {
  configure(given);
  require(starpu_mpi_init_conf(nullptr, nullptr, 0, MPI_COMM_WORLD, nullptr), "starting");
  outcome done;
  {
    task_graph graph(given);
    // StarPU's own thread now makes all calls to MPI.
    starpu_mpi_barrier(MPI_COMM_WORLD);
    const double start = starpu_timing_now();
    graph.run();
    starpu_mpi_barrier(MPI_COMM_WORLD);
    done.seconds = 1e-6 * (starpu_timing_now() - start);
    done.values = graph.close();
  }
  starpu_mpi_shutdown();
  return done;
}

} // namespace
} // namespace by_hand

int main(int argc, char** argv) {
  return by_hand::run_ranks(argc, argv,
                            {{"no-overlap", "basic", "cpu-worker", "one-thread"},
                             by_hand::simulate,
                             MPI_THREAD_SERIALIZED});
}
