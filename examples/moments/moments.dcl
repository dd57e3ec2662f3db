# The mean and the variance of each series.
source "moments.cu"

param int n = 2048
param int length = 4000
param int warps = 4

buffer float samples[n, length]
buffer double mean[n], variance[n]

kernel moments<double> per group (series) {
  reads      samples[series, *]
  overwrites mean[series], variance[series]
}

run {
  load samples
  moments<double>(samples, length, mean, variance) groups (n) local (32 * warps) shared (8 * warps)
  store mean
  store variance
}
