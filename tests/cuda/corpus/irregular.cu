// Graphs, sparse matrices and atomics.

// Expands one level of a breadth-first search.
__global__ void bfs(const int* first, const int* edges, const int* level, unsigned char* reached,
                    int nodes, int current) {
  const int node = blockIdx.x * blockDim.x + threadIdx.x;
  if (node < nodes && level[node] == current) {
    for (int e = first[node]; e < first[node + 1]; e++) {
      const int other = edges[e];
      if (level[other] < 0) reached[other] = 1;
    }
  }
}

// Compressed rows, with one warp for each.
__global__ void spmv(int rows, const int* __restrict__ first, const int* __restrict__ columns,
                     const float* __restrict__ entries, const float* __restrict__ x, float* y) {
  const int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x & 31;
  if (row < rows) {
    float sum = 0;
    for (int k = first[row] + lane; k < first[row + 1]; k += 32) sum += entries[k] * x[columns[k]];
    for (int apart = 16; apart > 0; apart /= 2) sum += __shfl_down_sync(0xffffffff, sum, apart);
    if (lane == 0) y[row] = sum;
  }
}

__global__ void histogram(const unsigned* words, unsigned* bins, int each) {
  __shared__ unsigned counts[256];
  for (int i = threadIdx.x; i < 256; i += blockDim.x) counts[i] = 0;
  __syncthreads();
  for (int i = threadIdx.x; i < each; i += blockDim.x) {
    const unsigned word = words[blockIdx.x * each + i];
    for (int shift = 0; shift < 32; shift += 8) atomicAdd(&counts[(word >> shift) & 255], 1);
  }
  __syncthreads();
  for (int i = threadIdx.x; i < 256; i += blockDim.x) atomicAdd(&bins[i], counts[i]);
}

// Packs the positive values of each block to its front, in order.
__global__ void compact(const int* in, int* out, int* kept) {
  __shared__ int in_warp[32];
  const int lane = threadIdx.x % warpSize, warp = threadIdx.x / warpSize;
  const int value = in[blockIdx.x * blockDim.x + threadIdx.x];
  const unsigned votes = __ballot_sync(0xffffffff, value > 0);
  if (lane == 0) in_warp[warp] = __popc(votes);
  __syncthreads();
  int place = __popc(votes & ((1u << lane) - 1));
  for (int w = 0; w < warp; w++) place += in_warp[w];
  if (value > 0) out[blockIdx.x * blockDim.x + place] = value;
  const int total = __syncthreads_count(value > 0);
  if (threadIdx.x == 0) kept[blockIdx.x] = total;
}

// Shares each particle's charge between the two nearest cells.
__global__ void deposit(const float* position, const float* charge, float* density, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const float cell = floorf(position[i]), beyond = position[i] - cell;
  atomicAdd(&density[(int)cell], charge[i] * (1 - beyond));
  atomicAdd(&density[(int)cell + 1], charge[i] * beyond);
}

// One round of Bellman-Ford.
__global__ void relax(const int2* edges, const int* length, const int* distance, int* shorter,
                      int n) {
  for (int e = blockIdx.x * blockDim.x + threadIdx.x; e < n; e += gridDim.x * blockDim.x)
    atomicMin(&shorter[edges[e].y], distance[edges[e].x] + length[e]);
}
