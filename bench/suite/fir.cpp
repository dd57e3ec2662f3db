// Streams noise, and its echo, through fir.dcl. Each rank has some of the channels. Its arguments
// are job options.
#include <cstdio>
#include <dcl/host.hpp>
#include <random>

dcl::compiled_plan fir_plan();

namespace {

/// The echo is this much of the sample before.
constexpr float echo = 0.5F;

class stream {
public:
  void open(dcl::stage& job) {
    int rank = 0;
    int ranks = 1;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const std::int64_t channels = job.extents("signal")[0];
    row_ = job.extents("signal")[1];
    block_ = job.extents("wanted")[1];
    first_channel_ = channels * rank / ranks;
    for (std::int64_t channel = first_channel_; channel < channels * (rank + 1) / ranks;
         ++channel) {
      std::minstd_rand dice(channel + 1);
      std::uniform_real_distribution<float> noise(-1, 1);
      for (std::int64_t t = 0; t < row_; ++t) {
        signal_.push_back(noise(dice));
        if (t >= row_ - block_) wanted_.push_back(signal_.back() + echo * signal_.end()[-2]);
      }
    }
  }

  void feed(dcl::stage& job) const {
    job.write("signal", signal_, first_channel_ * row_);
    job.write("wanted", wanted_, first_channel_ * block_);
  }

  void drain(dcl::stage& job) {
    job.read_share<float>("error", [&](std::int64_t /*first*/, std::span<const float> errors) {
      latest_.assign(errors.begin(), errors.end());
    });
  }

private:
  std::int64_t row_ = 0;
  std::int64_t block_ = 0;
  std::int64_t first_channel_ = 0;
  std::vector<float> signal_;
  std::vector<float> wanted_;
  std::vector<float> latest_;
};

void show_weights(dcl::stage& job) {
  const std::vector<float> weights = job.read<float>("weights", 0, 2);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) std::printf("%.9g %.9g\n", weights[0], weights[1]);
}

} // namespace

int main(int argc, char** argv) {
  int threads = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threads);
  stream samples;
  dcl::host fir(fir_plan());
  fir.add_options({argv + 1, argv + argc});
  fir.at_start([&](dcl::stage& job) { samples.open(job); });
  fir.on_load("signal", [&](dcl::stage& job) { samples.feed(job); });
  fir.after_launch("adapt", [&](dcl::stage& job) { samples.drain(job); });
  fir.at_end(show_weights);
  int code = 0;
  try {
    fir.run();
  } catch (const dcl::host_error& error) {
    std::fputs(error.what(), stderr);
    code = 2;
  }
  MPI_Finalize();
  return code;
}
