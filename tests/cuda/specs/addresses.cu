// Pointers whose memory is known only at run time. Each kernel is one block of 32 threads.
#define KERNEL(name) extern "C" __global__ void name(int* in, int* out)
#define T threadIdx.x

__constant__ int primes[4] = {2, 3, 5, 7};
__device__ int squares[4] = {0, 1, 4, 9};
__device__ const char* const words[2] = {"ab", "cde"};

__device__ __noinline__ int second_of(const int* p) { return p[1]; }
__device__ __noinline__ void add_to(int* p, int x) { *p += x; }

KERNEL(read_anywhere) {
  __shared__ int common[32];
  int own[3] = {in[T], -in[T], 0};
  common[T] = 1000 + T;
  __syncthreads();
  const int* choices[5] = {in + 5, common + 2, own, primes + 1, squares + 2};
  out[T] = second_of(choices[in[T] % 5]);
}

KERNEL(write_anywhere) {
  __shared__ int common[32];
  int own = 0;
  common[T] = 0;
  int* volatile choices[3] = {out + T, common + T, &own};
  add_to(choices[in[T] % 3], 7);
  out[T] += 10 * common[T] + 100 * own;
}

KERNEL(atomics_anywhere) {
  __shared__ int common;
  if (T == 0) common = 0;
  __syncthreads();
  int* volatile chosen = in[T] % 2 ? &common : out;
  atomicAdd(chosen, in[T]);
  __syncthreads();
  if (T == 0) out[1] = common;
}

KERNEL(spaces_told_apart) {
  __shared__ int common;
  int own;
  const int* volatile choices[5] = {in, &common, &own, primes, squares};
  asm("{ .reg .pred g, s, l, c; isspacep.global g, %1; isspacep.shared s, %1;"
      "isspacep.local l, %1; isspacep.const c, %1; selp.u32 %0, 1, 0, g;"
      "@s add.u32 %0, %0, 2; @l add.u32 %0, %0, 4; @c add.u32 %0, %0, 8; }"
      : "=r"(out[T])
      : "l"(choices[T % 5]));
}

KERNEL(tables_of_pointers) {
  for (const char* letter = words[in[T] % 2]; *letter; ++letter) out[T] += *letter;
}

KERNEL(shared_arrays_swap) {
  __shared__ int first[32], second[32];
  int *from = first, *to = second;
  from[T] = in[T];
  for (int pass = 0; pass < in[0] % 4 + 3; ++pass) {
    __syncthreads();
    to[T] = from[(T + 1) % 32] + 1;
    int* const was = from;
    from = to, to = was;
  }
  out[T] = from[T] + 100 * (from == first);
}

KERNEL(pointers_as_numbers) {
  const int* end = in + T;
  const int* p = in;
  while (p != end && *p % 7 != 0) ++p;
  const int* aligned = (const int*)((size_t)end & ~size_t(15));
  out[T] = (p - in) + 100 * *aligned + 10000 * (in == out);
}

__device__ int twice(int x) { return 2 * x; }
__device__ int negated(int x) { return -x; }
struct Shape {
  __device__ virtual int area(int side) const = 0;
};
struct Doubled : Shape {
  const Shape* inner;
  __device__ int area(int side) const override { return 2 * inner->area(side); }
};
struct Square : Shape {
  __device__ int area(int side) const override { return side * side; }
};
struct Strip : Shape {
  __device__ int area(int side) const override { return side + 1; }
};

KERNEL(calls_through_pointers) {
  int (*volatile chosen)(int) = in[T] % 2 ? twice : negated;
  const Square square;
  const Strip strip;
  Doubled doubled;
  doubled.inner = &strip;
  const Shape* volatile shape = T % 2 ? (const Shape*)&square : &doubled;
  out[T] = shape->area(chosen(in[T]));
}
