# The Mandelbrot set.
source "mandelbrot.cl"

param int width = 1536
param int height = 1280
param int limit = 500
param float centre_x = -0.7
param float centre_y = 0
param double span = 3
param int bands = 64

buffer int counts[height, width]

kernel escape per item (x, turn) {
  overwrites counts[turn % bands * ceil_div(height, bands) + turn / bands, x]
  split turn
}

run {
  escape(counts, width, height, bands, {centre_x, centre_y}, span / width, limit)
    over (round_up(width, 64), round_up(height, bands)) local (64, 1)
  store counts
}
