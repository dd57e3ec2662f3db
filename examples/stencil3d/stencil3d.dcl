# A sound wave in a box, with a speed that varies from place to place.
source "stencil3d.cl"

param int nx = 128
param int ny = 128
param int nz = 128
param int steps = 110

buffer float p[nz, ny, nx], old[nz, ny, nx], courant[nz, ny, nx]

kernel propagate per item (x, y, z) {
  reads  now[z-2..z+2, y, x], now[z, y-2..y+2, x], now[z, y, x-2..x+2]
  reads  courant[z, y, x]
  writes other[z, y, x]
}

run {
  load courant
  load p
  load old as "p"   # The wave starts from rest.
  for step in 0..<steps {
    propagate(p, old, courant, nx, ny, nz) over (round_up(nx, 16), round_up(ny, 4), nz) local (16, 4, 1)
    swap p, old
  }
  store p
}
