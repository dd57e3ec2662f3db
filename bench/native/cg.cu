// Conjugate gradients on one GPU in CUDA, with the kernels of examples/cg. Both variants test for
// convergence on each iteration: one on the host, and one on the device, inside a graph.
//
//   cg --n ROWS --input FILE --steps ITERATIONS --repeats COUNT [--output FOLDER]
//
// The file has the arrays `first`, `columns`, `values` and `b`, one after another.
#include "support.cuh"

constexpr int lanes = 128;
constexpr int summing_threads = 1024;
constexpr int iterations_in_graph = 20;

struct cg_scalars {
  double squared, goal, alpha, beta;
  int iterations, most_iterations;

  __host__ __device__ bool has_ended() const {
    return !(squared > goal && iterations < most_iterations);
  }
  __host__ __device__ void end_iteration(double next) {
    beta = next / squared;
    squared = next;
    ++iterations;
  }
};

// The scalars reach a kernel as an argument, or lie in the device's memory.
__device__ const cg_scalars& scalars_of(const cg_scalars& given) { return given; }
__device__ const cg_scalars& scalars_of(const cg_scalars* given) { return *given; }

__device__ void add_up(double term, double* partial) {
  __shared__ double terms[lanes];
  const int lane = threadIdx.x;
  terms[lane] = term;
  for (int reach = lanes / 2; reach > 0; reach /= 2) {
    __syncthreads();
    if (lane < reach) terms[lane] += terms[lane + reach];
  }
  if (lane == 0) partial[blockIdx.x] = terms[0];
}

__global__ void multiply(const int* __restrict__ first, const int* __restrict__ columns,
                         const double* __restrict__ values, const double* __restrict__ p,
                         double* __restrict__ q, double* partial, int n) {
  const int row = blockIdx.x * lanes + threadIdx.x;
  double term = 0;
  if (row < n) {
    double product = 0;
    for (int k = first[row]; k < first[row + 1]; ++k) product += values[k] * p[columns[k]];
    q[row] = product;
    term = p[row] * product;
  }
  add_up(term, partial);
}

template <typename Scalars>
__global__ void advance(const double* __restrict__ p, const double* __restrict__ q,
                        double* __restrict__ x, double* __restrict__ r, double* partial, int n,
                        Scalars given) {
  const double alpha = scalars_of(given).alpha;
  const int row = blockIdx.x * lanes + threadIdx.x;
  double residual = 0;
  if (row < n) {
    x[row] += alpha * p[row];
    residual = r[row] - alpha * q[row];
    r[row] = residual;
  }
  add_up(residual * residual, partial);
}

template <typename Scalars>
__global__ void redirect(const double* __restrict__ r, double* __restrict__ p, int n,
                         Scalars given) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row < n) p[row] = r[row] + scalars_of(given).beta * p[row];
}

__device__ double warp_total(double value) {
  for (int reach = 16; reach > 0; reach /= 2) value += __shfl_down_sync(~0u, value, reach);
  return value;
}

// The sum of the partial sums, in the first thread of a lone block.
__device__ double total_of(const double* partial, int count) {
  __shared__ double of_warps[summing_threads / 32];
  double own = 0;
#pragma unroll 8
  for (int at = threadIdx.x; at < count; at += summing_threads) own += partial[at];
  own = warp_total(own);
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = own;
  __syncthreads();
  return warp_total(of_warps[threadIdx.x % 32]);
}

__global__ void sum_to_host(const double* partial, int count, double* result) {
  const double total = total_of(partial, count);
  if (threadIdx.x == 0) *result = total;
}

// An alpha of zero leaves x and r as they are, in the iterations of a graph that follow the last.
__global__ void sum_to_alpha(const double* partial, int count, cg_scalars* scalars) {
  const double total = total_of(partial, count);
  if (threadIdx.x == 0) scalars->alpha = scalars->has_ended() ? 0 : scalars->squared / total;
}

__global__ void sum_to_beta(const double* partial, int count, cg_scalars* scalars) {
  const double total = total_of(partial, count);
  if (threadIdx.x == 0 && !scalars->has_ended()) scalars->end_iteration(total);
}

class sparse_system {
public:
  sparse_system(std::istream& file, int n)
      : n_(n),
        blocks_(blocks_for(n, lanes)),
        first_(upload<int>(file, n + 1)),
        entries_(download(first_.get() + n, 1)[0]),
        columns_(upload<int>(file, entries_)),
        values_(upload<double>(file, entries_)),
        r_(upload<double>(file, n)) {}

  cg_scalars start(int most_iterations) {
    cg_scalars scalars{0, 0, 0, 0, 0, most_iterations};
    issue_advance(scalars);
    scalars.squared = sum();
    return scalars;
  }

  void iterate_from_host(cg_scalars& scalars) {
    while (!scalars.has_ended()) {
      issue_product(scalars);
      scalars.alpha = scalars.squared / sum();
      issue_advance(scalars);
      scalars.end_iteration(sum());
    }
  }

  void iterate_in_graph(cg_scalars& scalars) {
    const auto held = on_device<cg_scalars>(1);
    const auto seen = pinned<cg_scalars>(1);
    check(cudaMemcpyAsync(held.get(), &scalars, sizeof scalars, cudaMemcpyDefault, stream_));
    const auto graph = capture(stream_, [&] {
      for (int iteration = 0; iteration < iterations_in_graph; ++iteration) {
        issue_product(held.get());
        sum_to_alpha<<<1, summing_threads, 0, stream_>>>(partial_.get(), blocks_, held.get());
        issue_advance(held.get());
        sum_to_beta<<<1, summing_threads, 0, stream_>>>(partial_.get(), blocks_, held.get());
      }
      check(cudaMemcpyAsync(seen.get(), held.get(), sizeof scalars, cudaMemcpyDefault, stream_));
    });
    while (!scalars.has_ended()) {
      check(cudaGraphLaunch(graph, stream_));
      wait_for(stream_);
      scalars = seen[0];
    }
    check(cudaGraphExecDestroy(graph));
  }

  std::vector<double> solution() const { return download(x_.get(), n_); }

private:
  template <typename Scalars>
  void issue_product(Scalars scalars) {
    redirect<<<blocks_for(n_, 256), 256, 0, stream_>>>(r_.get(), p_.get(), n_, scalars);
    multiply<<<blocks_, lanes, 0, stream_>>>(first_.get(), columns_.get(), values_.get(), p_.get(),
                                             q_.get(), partial_.get(), n_);
  }

  template <typename Scalars>
  void issue_advance(Scalars scalars) {
    advance<<<blocks_, lanes, 0, stream_>>>(p_.get(), q_.get(), x_.get(), r_.get(), partial_.get(),
                                            n_, scalars);
  }

  // The device writes the sum straight to pinned memory, which saves a copy.
  double sum() {
    sum_to_host<<<1, summing_threads, 0, stream_>>>(partial_.get(), blocks_, total_.get());
    wait_for(stream_);
    return total_[0];
  }

  int n_, blocks_;
  device_array<int> first_;
  int entries_;
  device_array<int> columns_;
  device_array<double> values_, r_;
  device_array<double> x_ = zeros<double>(n_), p_ = zeros<double>(n_), q_ = zeros<double>(n_);
  device_array<double> partial_ = on_device<double>(blocks_), total_ = pinned<double>(1);
  cudaStream_t stream_ = new_stream();
};

int main(int argc, char** argv) {
  const native_options options(argc, argv);
  const int steps = options.number("--steps");
  check(cudaFree(nullptr));
  for (const std::string variant : {"launches", "graph"}) {
    for (int repeat = 0; repeat < options.number("--repeats"); ++repeat) {
      const double start = now();
      std::ifstream file(options.text("--input"), std::ios::binary);
      sparse_system system(file, options.number("--n"));
      cg_scalars scalars = system.start(steps);
      const double first_step = now();
      variant == "graph" ? system.iterate_in_graph(scalars) : system.iterate_from_host(scalars);
      const double stepping = now() - first_step;
      const auto solution = system.solution();
      if (scalars.iterations != steps) give_up("the residual vanished early");
      show(variant, {stepping, now() - start});
      if (options.keeps_results()) options.keep(variant, solution);
    }
  }
}
