# An adaptive FIR filter on a stream, which fir.cpp feeds a block at a time.
source "fir.cl"

param int channels = 8
param int block = 16384
param int taps = 256
param int blocks = 100

buffer float signal[channels, taps + block], wanted[channels, block], error[channels, block]
buffer float weights[channels, taps]

kernel filter per item (t, channel) {
  reads signal[channel, t..t + taps], wanted[channel, t], weights[channel, *]
  overwrites error[channel, t]
  split channel
}

kernel adapt per item (k, channel) {
  reads signal[channel, *], error[channel, *]
  writes weights[channel, k]
  split channel
}

run {
  for b in 0..<blocks {
    load signal
    filter(signal, wanted, weights, error, block, taps) over (block, channels)
    adapt(signal, error, weights, block, taps, min(block, 1024)) over (taps, channels)
  }
}
