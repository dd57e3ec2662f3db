#include "dense.h"

kernel void stencil(global const real* in, global real* const restrict out, int step, options p) {
#pragma unroll TILE
  for (int k = 0; k < TILE; ++k) out[ID(0)] += in[ID(0) + step] * M_PI_F * p.scale.y;
}

kernel void product(global const int* start, global const int* column, constant float* x,
                    global float y[], local float* scratch, float4 v) {
  for (int j = start[ID(0)]; j < start[ID(0) + 1]; ++j) y[ID(0)] += x[column[j]] * v.w;
}

kernel __attribute__((reqd_work_group_size(8, 1, 1))) void swap(global int* bins, global void* any) {
  atomic_add(bins, get_group_id(get_work_dim() - 1));
}

kernel void offset(void) {}
