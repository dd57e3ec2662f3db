source "fft.cl"
param int n
param int steps
buffer float2 uniform[n, 4096], other[n, 4096]
run {
  load uniform
  for step in 0..<steps {
    butterflies(uniform, other, 2048, 1 << (step % 12)) over (2048, n) local (256, 1)
    swap uniform, other
  }
}
