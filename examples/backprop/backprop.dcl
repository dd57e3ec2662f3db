# A small neural network learns to classify points, by back-propagation.
source "backprop.cl"

param int n = 8192
param int hidden = 64
param int epochs = 300
param double rate = 0.5

let chunk_size = 512
let chunks = ceil_div(n, chunk_size)

buffer float2 points[n]
buffer float targets[n], outputs[n]
buffer float4 units[hidden], gradients[chunks, hidden]

kernel forward per item (i) {
  reads      points[i], units[*]
  overwrites outputs[i]
}

kernel backward per item (j, chunk) {
  for i in chunk * chunk_size..<(chunk + 1) * chunk_size { reads points[i], targets[i], outputs[i] }
  reads      units[j]
  overwrites gradients[chunk, j]
}

kernel descend per group (j) {
  reads  gradients[*, j]
  writes units[j]
}

def predict() {
  forward(points, units, outputs, n, hidden) over (chunks * chunk_size) local (128)
}

run {
  load points
  load targets
  load units
  for epoch in 0..<epochs {
    predict()
    backward(points, targets, outputs, units, gradients, n, hidden, chunk_size)
      over (round_up(hidden, 32), chunks) local (32, 1)
    descend(gradients, units, hidden, chunks, rate / n) groups (hidden) local (64)
  }
  predict()
  store units
  store outputs
}
