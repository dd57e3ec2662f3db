// Heat on one GPU in CUDA: by plain launches, by a captured graph, and by a rewritten kernel.
//
//   heat --n N --steps STEPS --repeats COUNT [--output FOLDER]
#include "support.cuh"

constexpr float alpha = 0.2f;
// An even number, so that a graph leaves the plates in their roles.
constexpr int steps_in_graph = 100;

__global__ void seed(float* plate, int n) {
  const unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
  const unsigned mixed = (x * 2654435761u + 1u) * (y * 2246822519u + 3u);
  if (x < n) plate[size_t(y) * n + x] = __uint_as_float(0x3f800000u | mixed >> 9);
}

__device__ float warmed(float here, float west, float east, float north, float south, float rate) {
  return here + rate * (west + east + north + south - 4.0f * here);
}

// The kernel of examples/heat.
__global__ void diffuse(const float* __restrict__ src, float* __restrict__ dst, int n, float rate) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= n || y >= n) return;
  const size_t i = size_t(y) * n + x;
  const float here = src[i];
  const bool is_edge = x == 0 || y == 0 || x == n - 1 || y == n - 1;
  dst[i] = is_edge ? here : warmed(here, src[i - 1], src[i + 1], src[i - n], src[i + n], rate);
}

// The same arithmetic, on four cells for each thread.
__global__ void diffuse_four(const float* __restrict__ src, float* __restrict__ dst, int n,
                             float rate) {
  const int x = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= n || y >= n) return;
  const size_t i = size_t(y) * n + x;
  const auto four_at = [&](size_t at) { return *reinterpret_cast<const float4*>(src + at); };
  const float4 here = four_at(i);
  float4 next = here;
  if (y > 0 && y < n - 1) {
    const float4 north = four_at(i - n), south = four_at(i + n);
    if (x > 0) next.x = warmed(here.x, src[i - 1], here.y, north.x, south.x, rate);
    next.y = warmed(here.y, here.x, here.z, north.y, south.y, rate);
    next.z = warmed(here.z, here.y, here.w, north.z, south.z, rate);
    if (x + 4 < n) next.w = warmed(here.w, here.z, src[i + 4], north.w, south.w, rate);
  }
  *reinterpret_cast<float4*>(dst + i) = next;
}

struct heat_variant {
  const char* name;
  void (*kernel)(const float*, float*, int, float);
  int cells_for_thread;
  bool has_graph;
};

run_seconds run(const heat_variant& variant, dim3 block, int n, int steps, cudaStream_t stream,
                std::vector<float>* result = nullptr) {
  const double start = now();
  const size_t cells = size_t(n) * n;
  auto u = on_device<float>(cells), v = on_device<float>(cells);
  seed<<<dim3(blocks_for(n, 256), n), 256, 0, stream>>>(u.get(), n);
  const dim3 grid(blocks_for(n / variant.cells_for_thread, block.x), blocks_for(n, block.y));
  const auto issue = [&](int count) {
    for (int step = 0; step < count; ++step) {
      variant.kernel<<<grid, block, 0, stream>>>(u.get(), v.get(), n, alpha);
      std::swap(u, v);
    }
  };
  const int replays = variant.has_graph ? steps / steps_in_graph : 0;
  const auto graph = replays > 0 ? capture(stream, [&] { issue(steps_in_graph); }) : nullptr;
  wait_for(stream);

  const double first_step = now();
  for (int replay = 0; replay < replays; ++replay) check(cudaGraphLaunch(graph, stream));
  issue(steps - replays * steps_in_graph);
  wait_for(stream);
  const double end = now();

  if (graph) check(cudaGraphExecDestroy(graph));
  if (result) *result = download(u.get(), cells);
  return {end - first_step, end - start};
}

int main(int argc, char** argv) {
  const native_options options(argc, argv);
  const int n = options.number("--n"), steps = options.number("--steps");
  if (n % 4 != 0) give_up("--n must be a multiple of 4");
  const std::vector<dim3> blocks{{32, 2},  {32, 4},  {32, 8},  {32, 16}, {64, 2},
                                 {64, 4},  {64, 8},  {128, 1}, {128, 2}, {128, 4},
                                 {256, 1}, {256, 2}, {512, 1}, {1024, 1}};
  // A step of a large plate is so long that a graph gains nothing.
  const bool is_large = n > 4096;
  std::vector<heat_variant> variants{{"launches", diffuse, 1, false},
                                     {"rewritten", diffuse_four, 4, !is_large}};
  if (!is_large) variants.push_back({"graph", diffuse, 1, true});

  const cudaStream_t stream = new_stream();
  const int trial_steps = std::min(steps, is_large ? 5 : 10 * steps_in_graph);
  for (const heat_variant& variant : variants) {
    const dim3 block = cheapest(
        blocks, [&](dim3 tried) { return run(variant, tried, n, trial_steps, stream).steps; });
    std::vector<float> result;
    for (int repeat = 0; repeat < options.number("--repeats"); ++repeat) {
      auto* kept = options.keeps_results() ? &result : nullptr;
      show(variant.name, run(variant, block, n, steps, stream, kept), name_of(block));
    }
    if (options.keeps_results()) options.keep(variant.name, result);
  }
}
