# A job whose length `rounds` sets, and whose result changes if one step is lost or doubled.
source "chain.cl"

param int steps = 3
param int rounds = 1
param uint salt = 1
let n = 64

buffer uint u[n], v[n]

kernel stir per item (i) {
  reads  src[i-1..i]
  writes dst[i]
}

run {
  load u
  for step in 0..<steps {
    stir(u, v, n, rounds, salt) over (n)
    swap u, v
    print "step {step}: {u[0]}"
  }
  store u
}
