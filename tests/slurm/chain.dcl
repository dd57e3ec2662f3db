# A job whose length `rounds` sets, and whose result changes if one step is lost or doubled.
source "chain.cl"

param int steps = 3
param int rounds = 1
param uint salt = 1
param int n = 64
# The steps from one frame to the next, or 0 for no frames.
param int every = 0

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
    if every > 0 {
      if step % every == 0 { append u as "frames" }
    }
    print "step {step}: {u[0]}"
  }
  store u
}
