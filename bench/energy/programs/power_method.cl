// A dense matrix times a vector, in doubles. A group takes a row.
kernel void times_vector(global const double* matrix, global const double* x, global double* y, int n) {
  local double sums[128];
  const int lane = get_local_id(0), row = get_group_id(0);
  double sum = 0;
  for (int k = lane; k < n; k += 128) sum += matrix[(size_t)row * n + k] * x[k];
  sums[lane] = sum;
  for (int reach = 64; reach > 0; reach /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < reach) sums[lane] += sums[lane + reach];
  }
  if (lane == 0) y[row] = sums[0] * 2 / n;
}
