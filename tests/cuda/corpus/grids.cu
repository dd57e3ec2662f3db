// Stencils and other work on regular grids.

__global__ void jacobi(const double* __restrict__ u, double* __restrict__ next, int nx, int ny) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < 1 || x >= nx - 1 || y < 1 || y >= ny - 1) return;
  const size_t at = (size_t)y * nx + x;
  next[at] = 0.25 * (u[at - 1] + u[at + 1] + u[at - nx] + u[at + nx]);
}

#define AT(x, y, z) ((x) + nx * ((y) + ny * (z)))

// Each thread marches up one column, and keeps three planes in registers.
__global__ void stencil3d(float c0, float c1, const float* u, float* next, int nx, int ny, int nz) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x > 0 && x < nx - 1 && y > 0 && y < ny - 1) {
    float below = u[AT(x, y, 0)], here = u[AT(x, y, 1)];
    for (int z = 1; z < nz - 1; z++) {
      const float above = u[AT(x, y, z + 1)];
      next[AT(x, y, z)] = c1 * (above + below + u[AT(x, y + 1, z)] + u[AT(x, y - 1, z)] +
                                u[AT(x + 1, y, z)] + u[AT(x - 1, y, z)]) -
                          c0 * here;
      below = here;
      here = above;
    }
  }
}

#define TILE 16
#define WITHIN(x, low, high) ((x) >= (low) && (x) <= (high))

// Several steps at once, on a tile that shrinks by one cell at each.
__global__ void hotspot(int steps, const float* power, const float* before, float* after, int n,
                        float capacity, float r_side, float r_up) {
  __shared__ float heat[TILE][TILE], fresh[TILE][TILE];
  const int tx = threadIdx.x, ty = threadIdx.y;
  const int x = (TILE - 2 * steps) * (int)blockIdx.x - steps + tx;
  const int y = (TILE - 2 * steps) * (int)blockIdx.y - steps + ty;
  const bool on_chip = WITHIN(x, 0, n - 1) && WITHIN(y, 0, n - 1);
  float watts = 0;
  if (on_chip) {
    heat[ty][tx] = before[y * n + x];
    watts = power[y * n + x];
  }
  __syncthreads();
  const int west = x == 0 ? tx : tx - 1, east = x == n - 1 ? tx : tx + 1;
  const int north = y == 0 ? ty : ty - 1, south = y == n - 1 ? ty : ty + 1;
  bool computed = false;
  for (int i = 0; i < steps; i++) {
    computed = on_chip && WITHIN(tx, i + 1, TILE - i - 2) && WITHIN(ty, i + 1, TILE - i - 2);
    if (computed) {
      const float around = heat[south][tx] + heat[north][tx] + heat[ty][east] + heat[ty][west];
      fresh[ty][tx] = heat[ty][tx] + (watts + (around - 4.0f * heat[ty][tx]) / r_side +
                                      (80.0f - heat[ty][tx]) / r_up) /
                                         capacity;
    }
    __syncthreads();
    if (i == steps - 1) break;
    if (computed) heat[ty][tx] = fresh[ty][tx];
    __syncthreads();
  }
  if (computed) after[y * n + x] = fresh[ty][tx];
}

// The diffusion coefficient of speckle-reducing anisotropic diffusion. Its literals are doubles.
__global__ void srad(const float* image, float* coefficient, int n, float q0) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= n || y >= n) return;
  const float centre = image[y * n + x];
  const float north = image[max(y - 1, 0) * n + x] - centre;
  const float south = image[min(y + 1, n - 1) * n + x] - centre;
  const float west = image[y * n + max(x - 1, 0)] - centre;
  const float east = image[y * n + min(x + 1, n - 1)] - centre;
  const float gradient =
      (north * north + south * south + west * west + east * east) / (centre * centre);
  const float laplacian = (north + south + west + east) / centre;
  const float above = 0.5 * gradient - (1.0 / 16.0) * (laplacian * laplacian);
  const float below = 1 + 0.25 * laplacian;
  const float q = above / (below * below);
  float c = 1.0 / (1.0 + (q - q0) / (q0 * (1 + q0)));
  if (c < 0)
    c = 0;
  else if (c > 1)
    c = 1;
  coefficient[y * n + x] = c;
}

#define STRIP 128

// The cheapest path down a wall, for a strip of columns with a halo as wide as the wall is high.
__global__ void pathfinder(const int* wall, int* costs, int columns, int rows) {
  __shared__ int previous[STRIP];
  const int t = threadIdx.x;
  const int x = (STRIP - 2 * rows) * (int)blockIdx.x - rows + t;
  const bool valid = x >= 0 && x < columns;
  const int left = x > 0 && t > 0 ? t - 1 : t, right = x < columns - 1 && t < STRIP - 1 ? t + 1 : t;
  int cost = 0;
  for (int row = 0; row < rows; row++) {
    previous[t] = cost;
    __syncthreads();
    if (valid) cost = min(previous[left], min(cost, previous[right])) + wall[row * columns + x];
    __syncthreads();
  }
  if (valid && t >= rows && t < STRIP - rows) costs[x] = cost;
}

__constant__ int lattice_x[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
__constant__ int lattice_y[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
__constant__ int opposite[9] = {0, 3, 4, 1, 2, 7, 8, 5, 6};

// D2Q9 lattice Boltzmann: pulls, then collides or bounces back.
__global__ void lbm(const float* from, float* to, const unsigned char* solid, int n, float omega) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
  if (x >= n) return;
  float f[9], density = 0, ux = 0, uy = 0;
#pragma unroll
  for (int q = 0; q < 9; q++) {
    f[q] = from[(q * n + (y - lattice_y[q] + n) % n) * n + (x - lattice_x[q] + n) % n];
    density += f[q];
    ux += lattice_x[q] * f[q];
    uy += lattice_y[q] * f[q];
  }
  if (solid[y * n + x]) {
    for (int q = 0; q < 9; q++) to[(opposite[q] * n + y) * n + x] = f[q];
    return;
  }
  ux /= density;
  uy /= density;
#pragma unroll
  for (int q = 0; q < 9; q++) {
    const float weight = q == 0 ? 4.0f / 9 : q < 5 ? 1.0f / 9 : 1.0f / 36;
    const float along = 3 * (lattice_x[q] * ux + lattice_y[q] * uy);
    const float settled =
        weight * density * (1 + along + 0.5f * along * along - 1.5f * (ux * ux + uy * uy));
    to[(q * n + y) * n + x] = f[q] + omega * (settled - f[q]);
  }
}

#define RADIUS 8
__constant__ float taps[2 * RADIUS + 1];

__global__ void convolve_rows(const float* in, float* out, int width) {
  __shared__ float line[128 + 2 * RADIUS];
  const int first = blockIdx.x * 128;
  in += blockIdx.y * width;
  for (int i = threadIdx.x; i < 128 + 2 * RADIUS; i += blockDim.x) {
    const int x = first + i - RADIUS;
    line[i] = x >= 0 && x < width ? in[x] : 0;
  }
  __syncthreads();
  float sum = 0;
#pragma unroll
  for (int k = -RADIUS; k <= RADIUS; k++) sum += taps[RADIUS - k] * line[threadIdx.x + RADIUS + k];
  out[blockIdx.y * width + first + threadIdx.x] = sum;
}

__global__ void sobel(const uchar4* image, unsigned char* edges, int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;
  short grey[3][3];
  for (int j = 0; j < 3; j++)
    for (int i = 0; i < 3; i++) {
      const uchar4 pixel = image[(y + j - 1) * width + x + i - 1];
      grey[j][i] = (77 * pixel.x + 150 * pixel.y + 29 * pixel.z) >> 8;
    }
  const short across =
      grey[0][2] + 2 * grey[1][2] + grey[2][2] - grey[0][0] - 2 * grey[1][0] - grey[2][0];
  const short down =
      grey[2][0] + 2 * grey[2][1] + grey[2][2] - grey[0][0] - 2 * grey[0][1] - grey[0][2];
  edges[y * width + x] = min(abs(across) + abs(down), 255);
}
