# examples/cg with kernels that are written for a CPU.
source "cg_rows.cl"

param int n
param int entries
param double tolerance = 1e-10
param int most_iterations = 100000

let blocks = ceil_div(n, 128)

buffer int first[n + 1], columns[entries]
buffer double values[entries], x[n], r[n], p[n], q[n], partial[blocks]

kernel multiply per item (b) {
  for row in 128 * b..<min(128 * b + 128, n) {
    for k in first[row]..<first[row + 1] { reads values[k], p[columns[k]] }
  }
  reads      p[128 * b..<128 * b + 128]
  overwrites q[128 * b..<128 * b + 128], partial[b]
}

kernel advance per item (b) {
  reads      p[128 * b..<128 * b + 128], q[128 * b..<128 * b + 128]
  writes     x[128 * b..<128 * b + 128], r[128 * b..<128 * b + 128]
  overwrites partial[b]
}

kernel redirect per item (b) {
  reads  r[128 * b..<128 * b + 128]
  writes p[128 * b..<128 * b + 128]
}

run {
  load first
  load columns
  load values
  load r as "b"   # x starts at zero.

  advance(p, q, x, r, partial, n, 0) over (blocks)
  var double squared = sum(partial)
  let goal = tolerance * tolerance * squared
  var double beta = 0
  var int iterations = 0
  while squared > goal && iterations < most_iterations {
    redirect(r, p, n, beta) over (blocks)
    multiply(first, columns, values, p, q, partial, n) over (blocks)
    advance(p, q, x, r, partial, n, squared / sum(partial)) over (blocks)
    let next = sum(partial)
    beta = next / squared
    squared = next
    iterations += 1
  }
  print "The residual is {sqrt(squared):.3e} after {iterations} iterations."
  store x
  store iterations
}
