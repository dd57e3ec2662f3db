// How many iterations of z = z² + c each pixel takes to escape, up to `limit`.
//
// Rows are interleaved: the image is divided into `bands` bands, and consecutive ids take one row
// from each in turn. Any run of ids then holds a like mix of cheap and costly rows.
kernel void escape(global int* counts, int width, int height, int bands, float2 centre, float pixel,
                   int limit) {
  const int x = get_global_id(0);
  const int turn = get_global_id(1);
  const int y = turn % bands * ((height + bands - 1) / bands) + turn / bands;
  if (x >= width || y >= height) return;

  const float cx = centre.x + (x - 0.5f * (width - 1)) * pixel;
  const float cy = centre.y + (y - 0.5f * (height - 1)) * pixel;
  float zx = 0.0f, zy = 0.0f;
  int count = 0;
  while (count < limit && zx * zx + zy * zy <= 4.0f) {
    const float next = zx * zx - zy * zy + cx;
    zy = 2.0f * zx * zy + cy;
    zx = next;
    ++count;
  }
  counts[(size_t)y * width + x] = count;
}
