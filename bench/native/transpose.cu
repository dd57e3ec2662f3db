// A matrix added to its transpose, in CUDA and MPI. Each rank has a slab of rows, and needs one
// square block of each other slab on every step. Its own block runs while those travel.
//
//   transpose --route peer|mpi|staged --n N --steps STEPS --repeats COUNT [--output FOLDER]
#include <mpi.h>

#include "support.cuh"

// The staged route's pieces are each copied out, sent and copied in while others are.
constexpr int staged_pieces = 16;

__global__ void seed(unsigned* slab, int n, int first_row) {
  const unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = first_row + blockIdx.y;
  if (x < n) slab[size_t(blockIdx.y) * n + x] = (x * 2654435761u + 1u) * (y * 2246822519u + 3u);
}

// The kernel of bench/transpose, on one block.
__global__ void transpose(const unsigned* __restrict__ src, const unsigned* __restrict__ mirror,
                          unsigned* __restrict__ dst, int n, int pitch) {
  const long x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  dst[y * n + x] = 2 * src[y * n + x] + mirror[x * pitch + y];
}

// How a rank gets the others' blocks. With `in_place`, its kernel reads them where they lie.
enum class block_route { peer, in_place, mpi, staged };

struct transpose_setting {
  dim3 block;
  // On mapped memory, whether streams wait for the others' events, or the host for its stream.
  bool has_events;
};

class matrix_slab {
public:
  matrix_slab(block_route route, int n) : route_(route), n_(n) {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks_);
    if (n % (32 * ranks_) != 0) give_up("--n must be a multiple of 32 times the ranks");
    side_ = n / ranks_;
    for (int shift = 1; shift < ranks_; ++shift) peers_.push_back((rank_ + shift) % ranks_);
    for (int copy = 0; copy < 2; ++copy) slabs_.push_back(on_device<unsigned>(cells()));
    if (route != block_route::in_place) received_ = on_device<unsigned>(cells());
    if (route == block_route::mpi) outgoing_ = on_device<unsigned>(cells());
    if (route == block_route::staged) {
      outgoing_ = pinned<unsigned>(cells());
      incoming_ = pinned<unsigned>(cells());
    }
    copied_.resize(ranks_ * staged_pieces);
    for (auto& event : copied_) check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    check(cudaEventCreateWithFlags(&ready_, cudaEventDisableTiming));
    if (is_mapped()) map_peers();
  }

  ~matrix_slab() {
    for (const auto& slabs : mapped_) {
      for (void* slab : slabs) cudaIpcCloseMemHandle(slab);
    }
    // Memory is freed only once no other rank has it mapped.
    MPI_Barrier(MPI_COMM_WORLD);
  }

  bool is_mapped() const { return route_ == block_route::peer || route_ == block_route::in_place; }

  // The slowest rank's seconds for the steps.
  double run(transpose_setting setting, int steps) {
    current_ = 0;
    block_ = setting.block;
    seed<<<dim3(blocks_for(n_, 256), side_), 256, 0, compute_>>>(source(), n_, rank_ * side_);
    wait_for_all();
    const double start = now();
    for (int step = 0; step < steps; ++step) {
      check(cudaEventRecord(ready_, compute_));
      check(cudaStreamWaitEvent(copy_out_, ready_));
      check(cudaStreamWaitEvent(copy_in_, ready_));
      if (is_mapped()) step_on_mapped_memory(setting.has_events);
      if (route_ == block_route::mpi) step_with_device_messages();
      if (route_ == block_route::staged) step_through_host();
      current_ = 1 - current_;
    }
    wait_for_all();
    double seconds = now() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
  }

  // The whole matrix, on the first rank.
  std::vector<unsigned> gather() {
    std::vector<unsigned> whole(cells() * ranks_);
    const auto own = download(source(), cells());
    MPI_Gather(own.data(), cells(), MPI_UNSIGNED, whole.data(), cells(), MPI_UNSIGNED, 0,
               MPI_COMM_WORLD);
    return whole;
  }

private:
  size_t cells() const { return size_t(side_) * n_; }
  size_t block_start(int rank) const { return size_t(rank) * side_ * side_; }
  unsigned* source() const { return slabs_[current_].get(); }

  void wait_for_all() {
    wait_for(compute_);
    MPI_Barrier(MPI_COMM_WORLD);
  }

  template <typename Handle>
  std::vector<Handle> of_all_ranks(const Handle& own) const {
    std::vector<Handle> all(ranks_);
    MPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, MPI_COMM_WORLD);
    return all;
  }

  void map_peers() {
    for (int copy = 0; copy < 2; ++copy) {
      cudaIpcMemHandle_t memory;
      cudaIpcEventHandle_t event;
      check(cudaIpcGetMemHandle(&memory, slabs_[copy].get()));
      check(cudaEventCreateWithFlags(&done_[copy], cudaEventDisableTiming | cudaEventInterprocess));
      check(cudaIpcGetEventHandle(&event, done_[copy]));
      const auto memories = of_all_ranks(memory);
      const auto events = of_all_ranks(event);
      for (const int peer : peers_) {
        check(cudaIpcOpenMemHandle(&mapped_[copy].emplace_back(), memories[peer],
                                   cudaIpcMemLazyEnablePeerAccess));
        check(cudaIpcOpenEventHandle(&peers_done_[copy].emplace_back(), events[peer]));
      }
    }
  }

  void launch(int column, const unsigned* mirror, int pitch) {
    const dim3 grid(side_ / block_.x, side_ / block_.y);
    unsigned* target = slabs_[1 - current_].get() + column * side_;
    transpose<<<grid, block_, 0, compute_>>>(source() + column * side_, mirror, target, n_, pitch);
  }

  void launch_own_block() { launch(rank_, source() + rank_ * side_, n_); }

  void launch_after_copies(int peer) {
    check(cudaEventRecord(ready_, copy_in_));
    check(cudaStreamWaitEvent(compute_, ready_));
    launch(peer, received_.get() + block_start(peer), side_);
  }

  void pack(unsigned* to, const unsigned* from, int rows, cudaStream_t stream) const {
    const size_t width = side_ * sizeof(unsigned);
    check(cudaMemcpy2DAsync(to, width, from, n_ * sizeof(unsigned), width, rows, cudaMemcpyDefault,
                            stream));
  }

  void step_on_mapped_memory(bool has_events) {
    launch_own_block();
    for (size_t at = 0; at < peers_.size(); ++at) {
      const unsigned* theirs = static_cast<unsigned*>(mapped_[current_][at]) + rank_ * side_;
      if (route_ == block_route::in_place) {
        launch(peers_[at], theirs, n_);
      } else {
        pack(received_.get() + block_start(peers_[at]), theirs, side_, copy_in_);
        launch_after_copies(peers_[at]);
      }
    }
    if (!has_events) return wait_for_all();
    check(cudaEventRecord(done_[current_], compute_));
    // An event must be recorded before a stream is told to wait for it.
    MPI_Barrier(MPI_COMM_WORLD);
    for (const auto event : peers_done_[current_]) check(cudaStreamWaitEvent(compute_, event));
  }

  void step_with_device_messages() {
    for (const int peer : peers_) {
      pack(outgoing_.get() + block_start(peer), source() + peer * side_, side_, copy_out_);
    }
    launch_own_block();
    wait_for(copy_out_);
    std::vector<MPI_Request> requests;
    for (const int peer : peers_) {
      MPI_Irecv(received_.get() + block_start(peer), side_ * side_, MPI_UNSIGNED, peer, 0,
                MPI_COMM_WORLD, &requests.emplace_back());
      MPI_Isend(outgoing_.get() + block_start(peer), side_ * side_, MPI_UNSIGNED, peer, 0,
                MPI_COMM_WORLD, &requests.emplace_back());
    }
    MPI_Waitall(requests.size(), requests.data(), MPI_STATUSES_IGNORE);
    for (const int peer : peers_) launch(peer, received_.get() + block_start(peer), side_);
  }

  void step_through_host() {
    const int rows = side_ / staged_pieces, count = rows * side_;
    const int pieces = peers_.size() * staged_pieces;
    const auto peer_of = [&](int piece) { return peers_[piece / staged_pieces]; };
    const auto start_of = [&](int piece) {
      return block_start(peer_of(piece)) + size_t(piece % staged_pieces) * count;
    };
    // The last step's copies must have left the memory that this one receives into.
    wait_for(copy_in_);
    std::vector<MPI_Request> sends(pieces), receives(pieces);
    for (int piece = 0; piece < pieces; ++piece) {
      const size_t first = size_t(piece % staged_pieces) * rows * n_ + peer_of(piece) * side_;
      pack(outgoing_.get() + start_of(piece), source() + first, rows, copy_out_);
      check(cudaEventRecord(copied_[piece], copy_out_));
      MPI_Irecv(incoming_.get() + start_of(piece), count, MPI_UNSIGNED, peer_of(piece), 0,
                MPI_COMM_WORLD, &receives[piece]);
    }
    launch_own_block();
    for (int sent = 0, arrived = 0; sent < pieces || arrived < pieces;) {
      if (sent < pieces && cudaEventQuery(copied_[sent]) != cudaErrorNotReady) {
        MPI_Isend(outgoing_.get() + start_of(sent), count, MPI_UNSIGNED, peer_of(sent), 0,
                  MPI_COMM_WORLD, &sends[sent]);
        ++sent;
      }
      int has_arrived = 0;
      if (arrived < pieces) MPI_Test(&receives[arrived], &has_arrived, MPI_STATUS_IGNORE);
      if (!has_arrived) continue;
      check(cudaMemcpyAsync(received_.get() + start_of(arrived),
                            incoming_.get() + start_of(arrived), count * sizeof(unsigned),
                            cudaMemcpyHostToDevice, copy_in_));
      if (++arrived % staged_pieces == 0) launch_after_copies(peer_of(arrived - 1));
    }
    MPI_Waitall(pieces, sends.data(), MPI_STATUSES_IGNORE);
  }

  block_route route_;
  int n_, rank_ = 0, ranks_ = 1, side_ = 0, current_ = 0;
  dim3 block_;
  std::vector<int> peers_;
  std::vector<device_array<unsigned>> slabs_;
  device_array<unsigned> received_{nullptr, cudaFree};
  device_array<unsigned> outgoing_{nullptr, cudaFree}, incoming_{nullptr, cudaFree};
  cudaStream_t compute_ = new_stream(), copy_out_ = new_stream(), copy_in_ = new_stream();
  cudaEvent_t ready_ = nullptr, done_[2] = {};
  std::vector<cudaEvent_t> copied_;
  // For each of the two slabs, and in the order of `peers_`.
  std::vector<void*> mapped_[2];
  std::vector<cudaEvent_t> peers_done_[2];
};

void time_variant(const native_options& options, const std::string& name, block_route route) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const double start = now();
  matrix_slab slab(route, options.number("--n"));
  const double set_up = now() - start;

  std::vector<transpose_setting> settings;
  for (const dim3 block : {dim3(16, 16), dim3(8, 32), dim3(16, 32), dim3(32, 8), dim3(8, 16)}) {
    settings.push_back({block, false});
    if (slab.is_mapped()) settings.push_back({block, true});
  }
  // The block's shape does not show beside the time of staging.
  if (route == block_route::staged) settings.resize(1);
  const int steps = options.number("--steps");
  const auto best = cheapest(settings, [&](auto tried) { return slab.run(tried, steps / 50 + 2); });

  for (int repeat = 0; repeat < options.number("--repeats"); ++repeat) {
    const double seconds = slab.run(best, steps);
    const std::string choice = name_of(best.block) + (best.has_events ? ", events" : "");
    if (rank == 0) show(name, {seconds, set_up + seconds}, choice);
  }
  if (!options.keeps_results()) return;
  const auto whole = slab.gather();
  if (rank == 0) options.keep(name, whole);
}

void choose_device() {
  MPI_Comm node = MPI_COMM_NULL;
  int rank = 0, devices = 0;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_rank(node, &rank);
  MPI_Comm_free(&node);
  check(cudaGetDeviceCount(&devices));
  check(cudaSetDevice(rank % devices));
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const native_options options(argc, argv);
  choose_device();
  const std::string route = options.text("--route");
  if (route == "peer") {
    time_variant(options, "copies", block_route::peer);
    time_variant(options, "in-place", block_route::in_place);
  } else if (route == "mpi" || route == "staged") {
    time_variant(options, "copies", route == "mpi" ? block_route::mpi : block_route::staged);
  } else {
    give_up("--route must be peer, mpi or staged");
  }
  MPI_Finalize();
}
