# Every statement and operator, with names that C++ has other uses for. ??/ R"( \
source "dense.cl" options "-DTILE={tile * 2} -cl-mad-enable"
let tile = min(width, 4)
param int width = 2
param long n = 64; param int m = n / 2; param float alpha = .1f; param double errno
let cx = {0, 1, -1}  let weights = {1, 0.5}
let NULL = 1 << 40  let linux = -NULL  let stdin = 0x10u  let class = 010  let job = 'a'
let __x = 1 let meta = 2 let EOF = 3 let never_used = 1e3
require n % 16 == 0 && !(m < 0) || alpha, "n is {n:4d}, \"quoted\" ??! {{braces}} \\ é"
require errno
buffer real u[n, m], v[n, m], flat[n]
buffer int start[n + 1], column[4 * n], bins[16]
buffer float4 points[n]
buffer options records[2]

kernel stencil per item (x, y, z) {
  let near = {x - 1, x + 1, 3}
  let d = step > 0 ? step : -step
  reads in[wrap(y - 1..y + 1), x], in[y, near[z]..<x + cx[z] by 2], in[wrap(-1), *]
  if x < n && !y || !1 { writes out[y, x] } else if 1 / 0 { writes out[*] } else { scatters out[d] }
  for k in 0..p.shift[1] { reads in[p.shift[k] + int(p.scale.y * 2 + alpha) + p.inner.tag] }
  reads in[get_global_id(0) % get_global_size(0) ^ ~min(1, 2) & clamp(n, 0, 3) << cx[0]]
  reads in[long(floor(sqrt(n) + pow(x, 2))), (x < 3) == !y]
  writes out[0, x]
  split y, x
}
kernel product per item (i) {
  for j in start[i]..<start[i + 1] { let c = column[j]; reads x[c] }
  overwrites y[get_group_id(0) * get_local_size(0) + get_local_id(0) + int(v.w + v.s1)]
  split none
}
kernel swap per group (g) { reduces(+) bins[0..<get_num_groups(0)] unused any }
kernel offset per item () {}

def relax(field, other, depth, table) {
  let n = n + depth + table[0]
  for step in n..0 by -1 {
    stencil(field, other, step, {{1, 2, 3}, 0.5, {1, alpha}}) over (m, n) offset (0, 1)
    if step == 2 { break }
  }
  append field[0, *]
}

run {
  load u; load points as "/fields/p"; load column as "c{n}"
  var float err = 1
  var int only_set = 0
  only_set = 2.5; err = err
  while err > 1e-3 && sum(bins) < 5 {
    relax(u, v, 1 + 1, cx)
    swap u, v
    err *= max(u[*, 1..<m]) - min(v[*]) + u[0, 0] + (1 < 2) + weights[1 < 2]
  }
  product(start, column, flat, flat, local(8), 1) over (n) local (8)
  product(start, column, points, flat, local(n > 1), {1, n, 2.5, -3}) groups (n / 8) local (8)
  swap(bins, records) groups (4)
  offset() over (2147483647 + 1)
  u[y in 0..<n, x in *] = sin(x) * y + sum(flat) + cx[x % 3] + (x ? 1 : 2.0)
  points[i in 0..<n by 2] = {i, 0, abs(-1), abs(-1.5)}
  points[*] = 0; records[0] = 0; records[1] = {1, 2, 3, 4, 5, 6, 7}
  v[0, *] = u[1, *]; v = u; bins[0] += 1; flat[*] = bins[1]
  if 0 { print "" } else if !n { print "{-(-n)}" } else { print "{err:.3e} {n < m}{- -1}" }
  print "{1 ? 2 : 3} {(size_t)n + (real)m + (unsigned int)1.5} {!(n < 1) == 1} {1 + 2 << 3 | 4}"
  print "{linux + stdin + class + job + __x + meta + EOF + ceil_div(7, 2) + round_up(1, 2)}"
  print "{exp(1) + log(2) + log2(3) + cos(4) + ceil(5) + clamp(1, 2.0, 3) + half(n) + real(1)}"
  store u as "last"; store err; store n; store u[0, *] as "row"; append sum(u) as "sums/{n}"
}
