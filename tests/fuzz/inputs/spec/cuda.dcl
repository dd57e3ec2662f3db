# Suits the CUDA kernels of spec.cpp, so that the fuzzer starts beyond the first error.
source "k.cu" options "-DN={n}" with weights = w
param int n = 8
buffer float a[n, n], b[n, n], w[3]
buffer int m[n]
kernel space::k<float, (1 + 2)> per item (x, y) {
  reads src[A.data[x] + A.w[1], wrap(y-1..y+1)]
  writes dst[y, x]
  unused n
}
run {
  space::k<float, (1 + 2)>(a, b, 0xffffffff, {{1, 2}, m}) groups (1, 2) local (n, 2) shared (4 * n)
}
