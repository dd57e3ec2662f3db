kernel void seed(global uint* matrix, int n, int first_row) {
  const uint x = get_global_id(0);
  const uint y = first_row + get_global_id(1);
  matrix[get_global_id(1) * n + x] = (x * 2654435761u + 1u) * (y * 2246822519u + 3u);
}

// Adds a matrix, doubled, to its transpose. A plain transpose need move nothing: its ranks could
// hold rows and columns by turns. This one reads both, so any cut needs an all-to-all.
//
// `mirror` is the matrix again. `pitch` and `shift` let a rank pass only the columns that it needs.
kernel void transpose(global const uint* src, global const uint* mirror, global uint* dst, int n,
                      int pitch, long shift) {
  const long x = get_global_id(0);
  const long y = get_global_id(1);
  dst[y * n + x] = 2 * src[y * n + x] + mirror[x * pitch + y + shift];
}
