// A transpose in MPI and OpenCL, without dcl. Each rank has a slab of rows, and an all-to-all
// brings it the same columns on every step. The block on the diagonal is never copied.
#include <array>
#include <cstring>

#include "bench/support/opencl.hpp"

namespace by_hand {
namespace {

constexpr int tile = 16;

class slab {
public:
  slab(const settings& given, const cl::Device& device)
      : given_(given),
        rows_(given.n / given.ranks),
        first_(rows_ * given.rank),
        block_bytes_(sizeof(cl_uint) * rows_ * rows_),
        bytes_(block_bytes_ * given.ranks),
        overlaps_(!given.has("no-overlap")),
        packs_(!given.has("datatype")),
        context_(device),
        program_(built(context_, given, given.source)),
        queue_(context_, device),
        fields_{new_buffer(), new_buffer()},
        packed_(new_buffer()),
        columns_(new_buffer()) {
    for (int source = 0; source < 2; ++source) {
      const auto reading = [&](const twin_buffer& mirror, int pitch, cl_long shift) {
        return bound_kernel(program_, "transpose", fields_[source].device, mirror.device,
                            fields_[1 - source].device, given.n, pitch, shift);
      };
      diagonal_[source] = reading(fields_[source], given.n, first_ - cl_long{first_} * given.n);
      others_[source] = reading(columns_, rows_, 0);
    }
    MPI_Type_contiguous(rows_ * rows_, MPI_UINT32_T, &block_);
    MPI_Type_commit(&block_);
    MPI_Datatype strided = MPI_DATATYPE_NULL;
    MPI_Type_vector(rows_, rows_, given.n, MPI_UINT32_T, &strided);
    MPI_Type_create_resized(strided, 0, static_cast<MPI_Aint>(sizeof(cl_uint)) * rows_,
                            &block_in_slab_);
    MPI_Type_commit(&block_in_slab_);
    for (int rank = 0; rank < given.ranks; ++rank) {
      counts_.push_back(rank == given.rank ? 0 : 1);
      starts_.push_back(rank);
    }
  }

  void run() {
    queue_.enqueueNDRangeKernel(bound_kernel(program_, "seed", fields_[0].device, given_.n, first_),
                                cl::NullRange, cl::NDRange(given_.n, rows_), {tile, tile});
    throttle alone;
    for (int step = 0; step < given_.steps; ++step) {
      if (given_.ranks > 1) {
        exchange_and_launch(step % 2);
      } else {
        launch(diagonal_[step % 2], 0, rows_);
        alone.after_step(queue_, step);
      }
    }
    queue_.finish();
  }

  [[nodiscard]] std::vector<std::byte> result() const {
    return fields_[given_.steps % 2].read(0, bytes_);
  }

private:
  twin_buffer new_buffer() { return {queue_, bytes_, given_.on_gpu}; }

  void launch(const cl::Kernel& kernel, int begin, int end) {
    if (begin == end) return;
    queue_.enqueueNDRangeKernel(kernel, cl::NDRange(begin, 0), cl::NDRange(end - begin, rows_),
                                {tile, tile});
  }

  /// Puts the blocks for the other ranks in host memory, one after another.
  void pack(const twin_buffer& from) {
    const std::size_t width = sizeof(cl_uint) * rows_;
    const std::size_t pitch = sizeof(cl_uint) * given_.n;
    for (int rank = 0; rank < given_.ranks; ++rank) {
      if (rank == given_.rank) continue;
      if (given_.on_gpu) {
        queue_.enqueueCopyBufferRect(from.device, packed_.device, {width * rank, 0, 0},
                                     {0, std::size_t{1} * rows_ * rank, 0},
                                     {width, std::size_t{1} * rows_, 1}, pitch, 0, width, 0);
        continue;
      }
      for (int row = 0; row < rows_; ++row)
        std::memcpy(packed_.host + block_bytes_ * rank + width * row,
                    from.host + width * rank + pitch * row, width);
    }
    packed_.download(0, block_bytes_ * given_.rank);
    packed_.download(block_bytes_ * (given_.rank + 1), bytes_);
  }

  void exchange_and_launch(int source) {
    if (!given_.on_gpu) queue_.finish();
    if (packs_) pack(fields_[source]);
    queue_.finish();
    const std::byte* sent = packs_ ? packed_.host : fields_[source].host;
    MPI_Datatype type = packs_ ? block_ : block_in_slab_;
    if (overlaps_) {
      MPI_Request request = MPI_REQUEST_NULL;
      MPI_Ialltoallv(sent, counts_.data(), starts_.data(), type, columns_.host, counts_.data(),
                     starts_.data(), block_, MPI_COMM_WORLD, &request);
      launch(diagonal_[source], first_, first_ + rows_);
      queue_.flush();
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
      MPI_Alltoallv(sent, counts_.data(), starts_.data(), type, columns_.host, counts_.data(),
                    starts_.data(), block_, MPI_COMM_WORLD);
      launch(diagonal_[source], first_, first_ + rows_);
    }
    columns_.upload(0, block_bytes_ * given_.rank);
    columns_.upload(block_bytes_ * (given_.rank + 1), bytes_);
    launch(others_[source], 0, first_);
    launch(others_[source], first_ + rows_, given_.n);
  }

  const settings& given_;
  int rows_;
  int first_;
  std::size_t block_bytes_;
  std::size_t bytes_;
  bool overlaps_;
  /// Otherwise MPI takes the blocks from the slab.
  bool packs_;
  cl::Context context_;
  cl::Program program_;
  cl::CommandQueue queue_;
  std::array<twin_buffer, 2> fields_;
  twin_buffer packed_;
  twin_buffer columns_;
  std::array<cl::Kernel, 2> diagonal_, others_;
  MPI_Datatype block_ = MPI_DATATYPE_NULL;
  MPI_Datatype block_in_slab_ = MPI_DATATYPE_NULL;
  std::vector<int> counts_, starts_;
};

outcome simulate(const settings& given) {
  if (given.n % (tile * given.ranks) != 0)
    throw std::runtime_error("n must be a multiple of 16 times the ranks");
  if (given.on_gpu && given.has("datatype")) throw std::runtime_error("--datatype is for a CPU");
  slab own(given, choose_device(given));
  outcome done{timed([&] { own.run(); }), {}};
  if (!given.output.empty()) done.values = own.result();
  return done;
}

} // namespace
} // namespace by_hand

int main(int argc, char** argv) {
  return by_hand::run_ranks(argc, argv, {{"no-overlap", "basic", "datatype"}, by_hand::simulate});
}
