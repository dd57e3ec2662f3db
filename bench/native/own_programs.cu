// The CUDA examples' own kernels and launches, as in their `main`, but at any size, on plain device
// memory, and timed. A step is a step of wave, 2^20 neutrons of shielding, or a series of moments.
//
//   own_programs --example NAME --n N --steps STEPS --repeats COUNT [--input FILE] [--output
//   FOLDER]
#include "support.cuh"

// Only a function that is called `main` may end with no `return`.
#pragma nv_diag_suppress implicit_return_from_non_void_function
#pragma GCC diagnostic ignored "-Wreturn-type"
#define main moments_main
#include "../../examples/moments/moments.cu"
#undef main
#define main shielding_main
#include "../../examples/shielding/shielding.cu"
#undef main
#define main wave_main
#include "../../examples/wave/wave.cu"
#undef main

// The device's own time for what `issue` launches.
template <typename Issue>
double seconds_on_device(Issue issue) {
  cudaEvent_t before = nullptr, after = nullptr;
  check(cudaEventCreate(&before));
  check(cudaEventCreate(&after));
  check(cudaEventRecord(before));
  issue();
  check(cudaEventRecord(after));
  wait_for(nullptr);
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, before, after));
  return milliseconds / 1e3;
}

template <typename T>
void finish(const native_options& options, double start, double steps, const T* result,
            size_t count) {
  const auto values = download(result, count);
  show("launches", {steps, now() - start});
  if (options.keeps_results()) options.keep("launches", values);
}

void run_wave(const native_options& options, int n, int steps) {
  const double start = now();
  const size_t cells = size_t(n) * n;
  const float second_difference[] = {-5.0f / 2, 4.0f / 3, -1.0f / 12};
  check(cudaMemcpyToSymbol(weights, second_difference, sizeof second_difference));
  std::ifstream file(options.text("--input"), std::ios::binary);
  auto u = upload<float>(file, cells), before = on_device<float>(cells);
  check(cudaMemcpy(before.get(), u.get(), cells * sizeof(float), cudaMemcpyDeviceToDevice));
  const dim3 grid(blocks_for(n, TILE), blocks_for(n, TILE));
  const double seconds = seconds_on_device([&] {
    for (int step = 0; step < steps; ++step) {
      advance<<<grid, dim3(TILE, TILE)>>>(u.get(), before.get(), n, 0.25f);
      std::swap(u, before);
    }
  });
  finish(options, start, seconds, u.get(), cells);
}

void run_shielding(const native_options& options, int layers, int steps) {
  const double start = now();
  const unsigned neutrons = unsigned(steps) << 20;
  const auto absorbed = zeros<unsigned>(layers);
  const double seconds = seconds_on_device([&] {
    shoot<<<neutrons / 128, 128>>>({5, 0.1f, layers}, neutrons, absorbed.get());
  });
  finish(options, start, seconds, absorbed.get(), layers);
}

void run_moments(const native_options& options, int length, int series) {
  const double start = now();
  std::ifstream file(options.text("--input"), std::ios::binary);
  const auto samples = upload<float>(file, size_t(series) * length);
  const auto mean = on_device<double>(series), variance = on_device<double>(series);
  const double seconds = seconds_on_device([&] {
    stats::moments<<<series, 128, 4 * sizeof(double)>>>(samples.get(), length, mean.get(),
                                                        variance.get());
  });
  finish(options, start, seconds, variance.get(), series);
}

int main(int argc, char** argv) {
  // A kernel's loading would otherwise fall in the time of its first launch.
  setenv("CUDA_MODULE_LOADING", "EAGER", 0);
  const native_options options(argc, argv);
  const std::map<std::string, void (*)(const native_options&, int, int)> programs{
      {"moments", run_moments}, {"shielding", run_shielding}, {"wave", run_wave}};
  const auto found = programs.find(options.text("--example"));
  if (found == programs.end()) give_up("--example must be moments, shielding or wave");
  check(cudaFree(nullptr));
  for (int repeat = 0; repeat < options.number("--repeats"); ++repeat) {
    found->second(options, options.number("--n"), options.number("--steps"));
  }
}
