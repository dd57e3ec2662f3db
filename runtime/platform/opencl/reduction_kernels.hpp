// The OpenCL C behind a `reducing_kernel`. It is given TYPE, IS_REAL, IS_HALF, IS_ULONG, GROUP,
// SLOTS, DIGITS, and WIDTH, which is 8 on a CPU and 1 on a GPU.
#pragma once

namespace dcl::opencl {

constexpr const char* reduction_kernels = R"(
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL FP_CONTRACT OFF

// A CPU's work-item streams through a stretch of its own. A GPU's take turns.
#if WIDTH == 1
#define FIRST(n) ((long)get_global_id(0))
#define END(n) (n)
#define STEP ((long)get_global_size(0))
#else
#define FIRST(n) ((n) * (long)get_global_id(0) / (long)get_global_size(0))
#define END(n) ((n) * ((long)get_global_id(0) + 1) / (long)get_global_size(0))
#define STEP 1L
#endif

#if IS_HALF
#define VALUE(i) vload_half(i, values)
#define VALUES(i) vload_half8(i, values)
#else
#define VALUE(i) values[i]
#define VALUES(i) vload8(i, values)
#endif

#if IS_REAL
long key_of(double value) {
  const long bits = as_long(value);
  return bits ^ ((bits >> 63) & LONG_MAX);
}
#elif IS_ULONG
#define key_of(value) ((long)(value) ^ LONG_MIN)
#else
#define key_of(value) ((long)(value))
#endif

// Ends a kernel whose work-items each hold a long2, and writes one for the group.
#define COMBINE_GROUP(own, combined)                               \
  local long2 shared[GROUP];                                       \
  const int item = get_local_id(0);                                \
  for (int half_way = GROUP / 2; half_way > 0; half_way /= 2) {    \
    if (item >= half_way && item < 2 * half_way) shared[item] = own; \
    barrier(CLK_LOCAL_MEM_FENCE);                                  \
    if (item < half_way) {                                         \
      const long2 other = shared[item + half_way];                 \
      own = combined;                                              \
    }                                                              \
  }                                                                \
  if (item == 0) vstore2(own, get_group_id(0), results);

kernel void dcl_extremes(global const TYPE* values, long first, long count, global long* results) {
  values += first;
  long least = LONG_MAX, greatest = LONG_MIN;
  for (long i = FIRST(count), end = END(count); i < end; i += STEP) {
    const long key = key_of(VALUE(i));
    least = key < least ? key : least;
    greatest = key > greatest ? key : greatest;
  }
  long2 own = (long2)(least, greatest);
  COMBINE_GROUP(own, (long2)(min(own.x, other.x), max(own.y, other.y)))
}

#if !IS_REAL

kernel void dcl_sum(global const TYPE* values, long first, long count, global long* results) {
  values += first;
  long low = 0, high = 0;
  for (long i = FIRST(count), end = END(count); i < end; i += STEP) {
    low += (long)values[i] & 0xFFFFFFFFL;
    high += IS_ULONG ? (long)((ulong)values[i] >> 32) : (long)values[i] >> 32;
  }
  long2 own = (long2)(low, high);
  COMBINE_GROUP(own, own + other)
}

#else

// Adds to the fixed-point sum, which is exact but slow.
void deposit(global long* words, double value) {
  const long bits = as_long(value);
  const int exponent = (bits >> 52) & 2047;
  const ulong fraction = bits & 0xFFFFFFFFFFFFFL;
  if (exponent == 2047) {
    atom_add(words + DIGITS + (fraction != 0 ? 0 : bits < 0 ? 2 : 1), 1L);
  } else if (value != 0) {
    const ulong size = exponent == 0 ? fraction : fraction | 0x10000000000000L;
    const int bit = max(exponent, 1) - 1, shift = bit % 32;
    const long sign = bits < 0 ? -1 : 1;
    atom_add(words + bit / 32, sign * (long)((size << shift) & 0xFFFFFFFFL));
    atom_add(words + bit / 32 + 1, sign * (long)((size << shift) >> 32));
    atom_add(words + bit / 32 + 2, sign * (long)(size >> 32 >> (32 - shift)));
  }
}

// Adds x to total, and leaves in x exactly what the rounding lost: a NaN after an overflow.
#define TWO_SUM(type, total, x) {                      \
    const type rounded = total + x, taken = rounded - total; \
    x = (total - (rounded - taken)) + (x - taken);     \
    total = rounded;                                   \
  }

// A pair of doubles holds a sum exactly until its values span over about 100 bits.
double2 absorb(double2 pair, double value, global long* words) {
  double high = pair.x, low = pair.y, lost = value;
  TWO_SUM(double, high, lost)
  TWO_SUM(double, low, lost)
  if (lost == 0) return (double2)(high, low);
  deposit(words, value);
  return pair;
}

#if WIDTH == 1
typedef double lanes;
typedef long lane_bits;
#define LOAD(i) ((double)VALUE(i))
#define BITS(x) as_long(x)
#define ANY(bits) ((bits) != 0)
#define STORE(x, to) (to)[0] = (x)
#else
typedef double8 lanes;
typedef long8 lane_bits;
#define LOAD(i) convert_double8(VALUES(i))
#define BITS(x) as_long8(x)
#define ANY(b) (((b).s0 | (b).s1 | (b).s2 | (b).s3 | (b).s4 | (b).s5 | (b).s6 | (b).s7) != 0)
#define STORE(x, to) vstore8(x, 0, to)
#endif
#define BATCH 8

void deposit_lanes(global long* words, lanes values) {
  double each[WIDTH];
  STORE(values, each);
  for (int lane = 0; lane < WIDTH; ++lane) deposit(words, each[lane]);
}

// Each batch is added to a pair with no branch. Only if something was lost is it done again slowly.
kernel void dcl_sum(global const TYPE* values, long first, long count, global long* results) {
  values += first;
  global long* words = results + get_group_id(0) % SLOTS * (DIGITS + 3);
  const long loads = count / WIDTH, end = END(loads);
  lanes high = 0, low = 0;
  long i = FIRST(loads);
  for (; i + (BATCH - 1) * STEP < end; i += BATCH * STEP) {
    const lanes high_before = high, low_before = low;
    lane_bits lost = 0;
#pragma unroll
    for (int k = 0; k < BATCH; ++k) {
      lanes x = LOAD(i + k * STEP);
      TWO_SUM(lanes, high, x)
      TWO_SUM(lanes, low, x)
      lost |= BITS(x);
    }
    lost &= LONG_MAX;
    if (ANY(lost)) {
      deposit_lanes(words, high_before);
      deposit_lanes(words, low_before);
      for (int k = 0; k < BATCH; ++k) deposit_lanes(words, LOAD(i + k * STEP));
      high = low = 0;
    }
  }

  double each[2 * WIDTH];
  STORE(high, each);
  STORE(low, each + WIDTH);
  double2 own = 0;
  for (int lane = 0; lane < 2 * WIDTH; ++lane) own = absorb(own, each[lane], words);
  for (; i < end; i += STEP) {
    for (int lane = 0; lane < WIDTH; ++lane) own = absorb(own, VALUE(i * WIDTH + lane), words);
  }
  for (long rest = loads * WIDTH; rest < count && get_global_id(0) == 0; ++rest) {
    own = absorb(own, VALUE(rest), words);
  }

  local double2 shared[GROUP];
  const int item = get_local_id(0);
  for (int half_way = GROUP / 2; half_way > 0; half_way /= 2) {
    if (item >= half_way && item < 2 * half_way) shared[item] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < half_way) {
      own = absorb(absorb(own, shared[item + half_way].x, words), shared[item + half_way].y, words);
    }
  }
  if (item == 0) {
    deposit(words, own.x);
    deposit(words, own.y);
  }
}

#endif
)";

} // namespace dcl::opencl
