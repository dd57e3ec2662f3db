// The kernels of examples/cg as one writes them for a CPU: a work-item takes a stretch of rows, and
// adds up their terms with no barrier.

#define ROWS 128
#define FOR_OWN_ROWS \
  for (long row = get_global_id(0) * ROWS, end = min(row + ROWS, (long)n); row < end; ++row)

kernel void multiply(global const int* restrict first, global const int* restrict columns,
                     global const double* restrict values, global const double* restrict p,
                     global double* restrict q, global double* restrict partial, int n) {
  double total = 0;
  FOR_OWN_ROWS {
    double product = 0;
    // Rows are too short to gain from unrolling.
#pragma unroll 1
    for (long k = first[row], last = first[row + 1]; k < last; ++k)
      product += values[k] * p[columns[k]];
    q[row] = product;
    total += p[row] * product;
  }
  partial[get_global_id(0)] = total;
}

kernel void advance(global const double* restrict p, global const double* restrict q,
                    global double* restrict x, global double* restrict r,
                    global double* restrict partial, int n, double alpha) {
  double total = 0;
  FOR_OWN_ROWS {
    x[row] += alpha * p[row];
    r[row] -= alpha * q[row];
    total += r[row] * r[row];
  }
  partial[get_global_id(0)] = total;
}

kernel void redirect(global const double* restrict r, global double* restrict p, int n,
                     double beta) {
  FOR_OWN_ROWS p[row] = r[row] + beta * p[row];
}
