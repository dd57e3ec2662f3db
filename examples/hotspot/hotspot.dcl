# The temperature of a chip under load, several steps to a launch.
source "hotspot.cl"

param int rows = 384
param int columns = 512
param int steps = 600
param int depth = 2
param float conduction = 0.2
param float cooling = 0.002
param float heating = 0.1
param float ambient = 45

require depth >= 1 && depth <= 7, "depth is {depth}, and a tile of 16 allows 1 to 7"

let inner = 16 - 2 * depth

buffer float temperature[rows, columns], next[rows, columns], power[rows, columns]

kernel conduct per group (gx, gy) {
  let x = gx * inner
  let y = gy * inner
  reads      before[y - depth..<y + inner + depth, x - depth..<x + inner + depth]
  reads      power[y - depth..<y + inner + depth, x - depth..<x + inner + depth]
  overwrites after[y..<y + inner, x..<x + inner]
}

run {
  load power
  temperature = ambient
  for done in 0..<steps by depth {
    conduct(temperature, power, next, rows, columns, {conduction, cooling, heating, ambient},
            depth, min(depth, steps - done))
      groups (ceil_div(columns, inner), ceil_div(rows, inner)) local (16, 16)
    swap temperature, next
  }
  store temperature
}
