// Lloyd's algorithm for points with four coordinates.

#define LANES 64

kernel void assign(global const float4* points, global const float4* centres, global int* labels,
                   int n, int k) {
  const int i = get_global_id(0);
  if (i >= n) return;
  const float4 point = points[i];
  float least = INFINITY;
  int best = 0;
  for (int c = 0; c < k; ++c) {
    const float4 apart = centres[c] - point;
    const float squared = dot(apart, apart);
    if (squared < least) {
      least = squared;
      best = c;
    }
  }
  labels[i] = best;
}

// The sum and the number of one cluster's points in one chunk.
kernel void tally(global const float4* points, global const int* labels, global float4* sums,
                  global int* counts, int n, int k, int chunk_size) {
  const int c = get_global_id(0);
  const int chunk = get_global_id(1);
  if (c >= k) return;
  float4 sum = 0.0f;
  int count = 0;
  const int end = min(n, (chunk + 1) * chunk_size);
  for (int i = chunk * chunk_size; i < end; ++i) {
    if (labels[i] == c) {
      sum += points[i];
      ++count;
    }
  }
  sums[(size_t)chunk * k + c] = sum;
  counts[(size_t)chunk * k + c] = count;
}

// A group moves one centre to the mean of its points. A centre with none stays where it is.
kernel void recentre(global const float4* sums, global const int* counts, global float4* centres,
                     int k, int chunks) {
  local float4 sum[LANES];
  local int count[LANES];
  const int c = get_group_id(0);
  const int lane = get_local_id(0);
  sum[lane] = 0.0f;
  count[lane] = 0;
  for (size_t chunk = lane; chunk < chunks; chunk += LANES) {
    sum[lane] += sums[chunk * k + c];
    count[lane] += counts[chunk * k + c];
  }
  for (int reach = LANES / 2; reach > 0; reach /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < reach) {
      sum[lane] += sum[lane + reach];
      count[lane] += count[lane + reach];
    }
  }
  if (lane == 0 && count[0] > 0) centres[c] = sum[0] / (float)count[0];
}
