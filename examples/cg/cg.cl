// Conjugate gradients for a symmetric positive definite matrix in compressed sparse rows.

#define LANES 128

// Adds up one term from each work-item, and writes the total to the group's element of `partial`.
void add_up(double term, local double* terms, global double* partial) {
  const int lane = get_local_id(0);
  terms[lane] = term;
  for (int reach = LANES / 2; reach > 0; reach /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < reach) terms[lane] += terms[lane + reach];
  }
  if (lane == 0) partial[get_group_id(0)] = terms[0];
}

// q = A p, and the partial sums of p . q.
kernel void multiply(global const int* first, global const int* columns,
                     global const double* values, global const double* p, global double* q,
                     global double* partial, int n) {
  local double terms[LANES];
  const int row = get_global_id(0);
  double term = 0;
  if (row < n) {
    double product = 0;
    for (int k = first[row]; k < first[row + 1]; ++k) product += values[k] * p[columns[k]];
    q[row] = product;
    term = p[row] * product;
  }
  add_up(term, terms, partial);
}

// Moves x along p, and gives the new residual r and the partial sums of r . r.
kernel void advance(global const double* p, global const double* q, global double* x,
                    global double* r, global double* partial, int n, double alpha) {
  local double terms[LANES];
  const int row = get_global_id(0);
  double residual = 0;
  if (row < n) {
    x[row] += alpha * p[row];
    residual = r[row] - alpha * q[row];
    r[row] = residual;
  }
  add_up(residual * residual, terms, partial);
}

kernel void redirect(global const double* r, global double* p, int n, double beta) {
  const int row = get_global_id(0);
  if (row < n) p[row] = r[row] + beta * p[row];
}
