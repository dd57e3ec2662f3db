// Yee's scheme for a transverse magnetic wave in a box with conducting walls.
kernel void update_magnetic(global const float* ez, global float* hx, global float* hy, int n) {
  const int x = get_global_id(0), y = get_global_id(1);
  if (x + 1 >= n || y + 1 >= n) return;
  const int at = y * n + x;
  hx[at] -= 0.5f * (ez[at + n] - ez[at]);
  hy[at] += 0.5f * (ez[at + 1] - ez[at]);
}

kernel void update_electric(global float* ez, global const float* hx, global const float* hy, int n) {
  const int x = get_global_id(0), y = get_global_id(1);
  if (x < 1 || y < 1 || x + 1 >= n || y + 1 >= n) return;
  const int at = y * n + x;
  ez[at] += 0.5f * (hy[at] - hy[at - 1] - hx[at] + hx[at - n]);
}
