# Conjugate gradients: solves A x = b for a sparse matrix, until the residual is small.
source "cg.cl"

param int n
param int entries
param double tolerance = 1e-10
param int most_iterations = 100000

let blocks = ceil_div(n, 128)

buffer int first[n + 1], columns[entries]
buffer double values[entries], x[n], r[n], p[n], q[n], partial[blocks]

kernel multiply per item (row) {
  if row < n {
    for k in first[row]..<first[row + 1] { reads values[k], p[columns[k]] }
  }
  reads      p[row]
  overwrites q[row], partial[get_group_id(0)]
}

kernel advance per item (row) {
  reads      p[row], q[row]
  writes     x[row], r[row]
  overwrites partial[get_group_id(0)]
}

kernel redirect per item (row) {
  reads  r[row]
  writes p[row]
}

run {
  load first
  load columns
  load values
  load r as "b"   # x starts at zero.

  advance(p, q, x, r, partial, n, 0) groups (blocks) local (128)
  var double squared = sum(partial)
  let goal = tolerance * tolerance * squared
  var double beta = 0
  var int iterations = 0
  while squared > goal && iterations < most_iterations {
    redirect(r, p, n, beta) groups (blocks) local (128)
    multiply(first, columns, values, p, q, partial, n) groups (blocks) local (128)
    advance(p, q, x, r, partial, n, squared / sum(partial)) groups (blocks) local (128)
    let next = sum(partial)
    beta = next / squared
    squared = next
    iterations += 1
  }
  print "The residual is {sqrt(squared):.3e} after {iterations} iterations."
  store x
  store iterations
}
