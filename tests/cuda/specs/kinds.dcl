source "kinds.cu" with weights = w, hits = counter, bias = one, gain = two

param int n = 24
param int width = 4
param int entries = 4

buffer int names[n], a[n], b[n], one[1], two[1], both[1]
buffer double values[12]
buffer Particle particles[n]
buffer float3 velocity[n]
buffer real product[n, n], in[n], out[n], w[entries]
buffer uint counter[1]

kernel dot per item (i) { writes out[i] }
kernel physics::step per item (i) { writes out[i] }
kernel add<int,128> per item (i) { writes out[i] }
kernel move per item (i) { writes p[i]  reads velocity[i] }
kernel gather per group (y) {
  overwrites A.data[y * A.w ..< (y + 1) * A.w]
  reads from.rows[0][*], from.rows[1][y]
}
kernel weigh per group (g) {
  let own = g * get_local_size(0)
  reads in[own ..< own + get_local_size(0)]
  overwrites out[own ..< own + get_local_size(0)]
  reduces(+) hits[0]
}

def each() {
  dot(names) groups (n / 4) local (4) shared (0)
  step(names) over (n) local (4) shared (64)
  hidden(names) over (n) local (4)
  unnamed(names) over (n) local (4)
  _Z4twinPi(names) over (n) local (4)
  _Z4twinPii(names, 32) over (n) local (4)
  only(names) over (n) local (4)
  physics::add<int, 128>(names) over (n) local (4)
  add<int, 256 * WIDTH>(names) over (n) local (4)
  apply<Negate>({}, names) over (n) local (4)
}

run {
  each()
  scalars(values, 7, -3, 65535, 1, 2, -(1 << 40), 1 << 41, 0.5, {1, 2, 3}, {4, 5}, 1.5) over (12) local (4)

  load particles
  load velocity
  move(particles, velocity, {{0, 0, 0}, 0, 100, {{0, 0, 0}, {0, 1000, 0}}}) over (n) local (4)

  a[i in 0..<n] = i
  b[i in 0..<n] = 100 + i
  gather({n, n, product}, {a, b}) groups (n) local (n)

  in[i in 0..<n] = i
  w[2] = 2
  weigh(in, out) over (n) local (width) shared (4 * width)

  one[0] = 1
  two[0] = 2
  preset(both) over (1) local (1)

  store both
  store names  store values  store particles  store velocity  store product  store out  store counter
}
