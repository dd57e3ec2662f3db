# A lattice Boltzmann fluid in a box that is periodic along every axis.
source "lbm.cl"

param int nx = 64
param int ny = 64
param int nz = 64
param int steps = 100
param double viscosity = 0.1

let cx = {0, 1, -1, 0, 0, 0, 0, 1, -1, 1, -1, 1, -1, 1, -1, 0, 0, 0, 0}
let cy = {0, 0, 0, 1, -1, 0, 0, 1, -1, -1, 1, 0, 0, 0, 0, 1, -1, 1, -1}
let cz = {0, 0, 0, 0, 0, 1, -1, 0, 0, 0, 0, 1, -1, -1, 1, 1, -1, -1, 1}

buffer float f[19, nz, ny, nx], next[19, nz, ny, nx]
buffer float4 flow[nz, ny, nx]

kernel prepare per item (x, y, z) {
  reads      flow[z, y, x]
  overwrites to[*, z, y, x]
}

kernel stream_and_collide per item (x, y, z) {
  # Without the condition, the launch's spare work-items would wrap round too.
  if x < nx && y < ny {
    for q in 0..<19 { reads from[q, wrap(z - cz[q]), wrap(y - cy[q]), wrap(x - cx[q])] }
  }
  overwrites to[*, z, y, x]
}

kernel measure per item (x, y, z) {
  reads      from[*, z, y, x]
  overwrites flow[z, y, x]
}

run {
  let gx = ceil_div(nx, 32)
  let gy = ceil_div(ny, 4)
  let omega = 1 / (3 * viscosity + 0.5)
  load flow
  prepare(flow, f, {nx, ny, nz, 0}) groups (gx, gy, nz) local (32, 4, 1)
  for step in 0..<steps {
    stream_and_collide(f, next, {nx, ny, nz, 0}, omega) groups (gx, gy, nz) local (32, 4, 1)
    swap f, next
  }
  measure(f, flow, {nx, ny, nz, 0}) groups (gx, gy, nz) local (32, 4, 1)
  store flow
}
