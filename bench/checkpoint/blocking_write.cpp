// Writes device memory to one file with parallel HDF5 while the job waits: the baseline for a
// checkpoint's pause. The values are those of pause_bench.dcl before its first pass.
#define CL_HPP_CL_1_2_DEFAULT_BUILD
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <fcntl.h>
#include <hdf5.h>
#include <mpi.h>
#include <unistd.h>

#include <CL/opencl.hpp>
#include <algorithm>
#include <array>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

constexpr const char* usage =
    "usage: blocking_write FILE MIB_PER_RANK gpu|cpu independent|collective pinned|mapped";

constexpr const char* seed_kernel = R"(
kernel void seed(global uint* cells, ulong first) {
  cells[get_global_id(0)] = (first + get_global_id(0) + 1) * 0x9E3779B97F4A7C15UL >> 32;
}
)";

constexpr std::size_t row_bytes = 1 << 20;
constexpr std::size_t row_cells = row_bytes / sizeof(cl_uint);
constexpr std::size_t rows_in_pinned_piece = 32;
/// MPI counts the bytes of one write in an int.
constexpr std::size_t rows_in_mapped_piece = 1024;

struct options {
  std::string path;
  std::size_t rows;
  bool on_gpu;
  bool collective;
  bool pinned;
};

options read_options(const std::vector<std::string>& words) {
  const auto is_first_of = [](const std::string& word, const char* first, const char* second) {
    if (word != first && word != second) throw std::runtime_error(usage);
    return word == first;
  };
  if (words.size() != 5) throw std::runtime_error(usage);
  return {words[0], std::stoul(words[1]), is_first_of(words[2], "gpu", "cpu"),
          is_first_of(words[3], "collective", "independent"),
          is_first_of(words[4], "pinned", "mapped")};
}

template <typename Result>
Result checked(Result result) {
  if (result < 0) throw std::runtime_error("cannot write the file");
  return result;
}

cl::Device choose_device(bool on_gpu) {
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  int rank_on_node = 0;
  MPI_Comm_rank(node, &rank_on_node);
  MPI_Comm_free(&node);
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> devices;
    platform.getDevices(on_gpu ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU, &devices);
    if (!devices.empty()) return devices[rank_on_node % devices.size()];
  }
  throw std::runtime_error("found no such OpenCL device");
}

/// One contiguous dataset, which is aligned and never filled, with a slab of rows for each rank.
class slab_file {
public:
  slab_file(const options& given, int rank, int ranks) : first_row_(given.rows * rank) {
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    H5Pset_alignment(access, row_bytes, row_bytes);
    file_ = checked(H5Fcreate(given.path.c_str(), H5F_ACC_EXCL, H5P_DEFAULT, access));
    H5Pclose(access);

    const std::array<hsize_t, 2> shape{given.rows * ranks, row_cells};
    space_ = H5Screate_simple(2, shape.data(), nullptr);
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    dataset_ = checked(
        H5Dcreate2(file_, "cells", H5T_NATIVE_UINT32, space_, H5P_DEFAULT, creation, H5P_DEFAULT));
    H5Pclose(creation);
    H5Pset_dxpl_mpio(transfer_, given.collective ? H5FD_MPIO_COLLECTIVE : H5FD_MPIO_INDEPENDENT);
  }

  void write(std::size_t row, std::size_t rows, const void* cells) const {
    const std::array<hsize_t, 2> start{first_row_ + row, 0};
    const std::array<hsize_t, 2> count{rows, row_cells};
    H5Sselect_hyperslab(space_, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr);
    const hid_t memory = H5Screate_simple(2, count.data(), nullptr);
    checked(H5Dwrite(dataset_, H5T_NATIVE_UINT32, memory, space_, transfer_, cells));
    H5Sclose(memory);
  }

  void close() const {
    H5Pclose(transfer_);
    H5Sclose(space_);
    checked(H5Dclose(dataset_));
    checked(H5Fclose(file_));
  }

private:
  std::size_t first_row_;
  hid_t file_, space_, dataset_;
  hid_t transfer_ = H5Pcreate(H5P_DATASET_XFER);
};

class device_slab {
public:
  device_slab(const options& given, int rank)
      : rows_(given.rows),
        context_(choose_device(given.on_gpu)),
        queue_(context_),
        cells_(context_, CL_MEM_READ_WRITE, rows_ * row_bytes),
        pinned_(context_, CL_MEM_ALLOC_HOST_PTR, 2 * piece_bytes),
        staging_(static_cast<char*>(queue_.enqueueMapBuffer(
            pinned_, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, 2 * piece_bytes))) {
    std::fill_n(staging_, 2 * piece_bytes, 0);
    cl::Kernel seed(cl::Program(context_, seed_kernel, true), "seed");
    seed.setArg(0, cells_);
    seed.setArg(1, cl_ulong{rows_ * row_cells * rank});
    queue_.enqueueNDRangeKernel(seed, cl::NullRange, cl::NDRange(rows_ * row_cells));
    queue_.finish();
  }

  /// Each piece leaves the device while the one before it is written.
  void write_through_pinned(const slab_file& file) {
    cl::Event arrived = fetch(0);
    for (std::size_t row = 0; row < rows_; row += rows_in_pinned_piece) {
      arrived.wait();
      if (row + rows_in_pinned_piece < rows_) arrived = fetch(row + rows_in_pinned_piece);
      file.write(row, std::min(rows_in_pinned_piece, rows_ - row), staging_for(row));
    }
  }

  /// On a CPU this copies nothing before the write.
  void write_mapped(const slab_file& file) {
    auto* cells = static_cast<char*>(
        queue_.enqueueMapBuffer(cells_, CL_TRUE, CL_MAP_READ, 0, rows_ * row_bytes));
    for (std::size_t row = 0; row < rows_; row += rows_in_mapped_piece) {
      file.write(row, std::min(rows_in_mapped_piece, rows_ - row), cells + row * row_bytes);
    }
    queue_.enqueueUnmapMemObject(cells_, cells);
    queue_.finish();
  }

private:
  static constexpr std::size_t piece_bytes = rows_in_pinned_piece * row_bytes;

  char* staging_for(std::size_t row) const {
    return staging_ + row / rows_in_pinned_piece % 2 * piece_bytes;
  }

  cl::Event fetch(std::size_t row) {
    cl::Event arrived;
    queue_.enqueueReadBuffer(cells_, CL_FALSE, row * row_bytes,
                             std::min(rows_in_pinned_piece, rows_ - row) * row_bytes,
                             staging_for(row), nullptr, &arrived);
    queue_.flush();
    return arrived;
  }

  std::size_t rows_;
  cl::Context context_;
  cl::CommandQueue queue_;
  cl::Buffer cells_;
  cl::Buffer pinned_;
  char* staging_;
};

double time_when_all_are_here() {
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Wtime();
}

void run(const options& given) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  device_slab slab(given, rank);
  // The first file loads MPI-IO's components, which a long job pays for only once.
  slab_file(given, rank, ranks).close();
  if (rank == 0) checked(unlink(given.path.c_str()));

  const double start = time_when_all_are_here();
  const slab_file file(given, rank, ranks);
  if (given.pinned) {
    slab.write_through_pinned(file);
  } else {
    slab.write_mapped(file);
  }
  file.close();
  const double closed = time_when_all_are_here();
  const int written = checked(open(given.path.c_str(), O_WRONLY));
  checked(fsync(written));
  close(written);
  const double synced = time_when_all_are_here();
  if (rank == 0) std::printf("closed %.6f synced %.6f\n", closed - start, synced - start);
}

} // namespace

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  try {
    run(read_options({argv + 1, argv + argc}));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "blocking_write: error: %s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
