// Finance, fractals, and arithmetic whose rounding is chosen.
#include <math.h>

// The normal distribution function, by the polynomial of Abramowitz and Stegun, 26.2.17.
__device__ inline float normal_below(float d) {
  const float k = 1.0f / (1.0f + 0.2316419f * fabsf(d));
  const float tail =
      0.39894228f * expf(-0.5f * d * d) * k *
      (0.31938153f +
       k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
  return d > 0 ? 1.0f - tail : tail;
}

extern "C" __global__ void black_scholes(float* call, float* put, const float* price,
                                         const float* strike, const float* years, float rate,
                                         float volatility, int n) {
  const int i = blockDim.x * blockIdx.x + threadIdx.x;
  if (i >= n) return;
  const float s = price[i], x = strike[i], t = years[i];
  const float spread = volatility * sqrtf(t);
  const float d1 = (logf(s / x) + (rate + 0.5f * volatility * volatility) * t) / spread;
  const float n1 = normal_below(d1), n2 = normal_below(d1 - spread);
  const float discounted = x * expf(-rate * t);
  call[i] = s * n1 - discounted * n2;
  put[i] = discounted * (1.0f - n2) - s * (1.0f - n1);
}

#define STEPS 127

// One block walks back through the tree of one option.
__global__ void binomial(const float* price, const float* strike, float* value, float jump,
                         float up, float down) {
  __shared__ float level[STEPS + 1];
  const int t = threadIdx.x;
  level[t] =
      fmaxf(price[blockIdx.x] * __expf(jump * (2.0f * t - STEPS)) - strike[blockIdx.x], 0.0f);
  for (int width = STEPS; width > 0; --width) {
    __syncthreads();
    float earlier = 0;
    if (t < width) earlier = up * level[t + 1] + down * level[t];
    __syncthreads();
    if (t < width) level[t] = earlier;
  }
  if (t == 0) value[blockIdx.x] = level[0];
}

__global__ void mandelbrot(int* counts, int n, double left, double top, double pixel, int most) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (column >= n || row >= n) return;
  const double cx = left + column * pixel, cy = top + row * pixel;
  double x = 0, y = 0;
  int count = 0;
  while (count < most && x * x + y * y <= 4.0) {
    const double next = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next;
    ++count;
  }
  counts[row * n + column] = count;
}

// Great-circle distances, through the library's functions of doubles.
__global__ void haversine(const double2* places, double* distance, double latitude,
                          double longitude) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const double2 place = places[i];
  const double north = sin((place.x - latitude) / 2), east = sin((place.y - longitude) / 2);
  distance[i] = 12742.0 * asin(sqrt(north * north + cos(latitude) * cos(place.x) * east * east));
}

// Bounds on a sum, a product, a quotient and a root, for interval arithmetic.
__global__ void intervals(const float2* in, float4* lower, float4* upper) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float a = in[i].x, b = in[i].y;
  lower[i] = make_float4(__fadd_rd(a, b), __fmul_rd(a, b), __fdiv_rd(a, b), __fsqrt_rz(fabsf(a)));
  upper[i] = make_float4(__fadd_ru(a, b), __fmul_ru(a, b), __fdiv_ru(a, b), __fsqrt_ru(fabsf(a)));
}

__global__ void quantise(const double* in, int4* whole, float4* real) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const double d = in[i];
  const float f = (float)d;
  whole[i] = make_int4(__float2int_rn(f), __float2int_rd(f), __double2int_ru(d),
                       __float2int_rz(f * 4194304.0f));
  real[i] = make_float4(__double2float_rd(d), __int2float_ru((int)(d * 65536.0)), __saturatef(f),
                        roundf(f));
}
