// As much of OpenCL C as the random kernels use, for one work-item at a time.
#pragma once

#include <cstddef>
#include <cstdio>

using uint = unsigned int;
using event_t = int;

struct int2 {
  int x, y;
};

struct float4 {
  float x, y, z, w;
};

std::size_t get_global_id(int d);
std::size_t get_local_id(int d);
std::size_t get_group_id(int d);
std::size_t get_global_size(int d);
std::size_t get_local_size(int d);
std::size_t get_num_groups(int d);
std::size_t get_global_offset(int d);

inline int min(int a, int b) { return a < b ? a : b; }
inline int max(int a, int b) { return a < b ? b : a; }

static inline void atomic_add(int* to, int value) { *to += value; }
static inline void atomic_max(int* to, int value) { *to = max(*to, value); }
static inline void atomic_or(int* to, int value) { *to |= value; }
static inline void add_real(float* to, float value) { *to += value; }

static inline event_t async_work_group_strided_copy(float* to, const float* from, int count,
                                                    int stride, event_t event) {
  for (int i = 0; i < count; ++i) to[i] = from[i * stride];
  return event;
}

static inline event_t async_work_group_copy(float* to, const float* from, int count,
                                            event_t event) {
  return async_work_group_strided_copy(to, from, count, 1, event);
}

inline void wait_group_events(int /*count*/, event_t* /*events*/) {}
