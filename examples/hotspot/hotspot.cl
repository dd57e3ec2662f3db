// The temperature of a chip with insulated edges, which its circuits heat and a heat sink cools.

#define TILE 16

typedef struct {
  float conduction; // Each is a change in one step: for a kelvin of difference from a neighbour,
  float cooling;    // for a kelvin above the ambient,
  float heating;    // and for a unit of power.
  float ambient;
} chip;

// Takes `steps` steps in local memory. Each spoils one more ring of the tile, so tiles overlap by
// `margin`, which is no less than `steps`, and a group writes only the middle of its own.
kernel void conduct(global const float* before, global const float* power, global float* after,
                    int rows, int columns, chip c, int margin, int steps) {
  local float tile[TILE][TILE];
  const int tx = get_local_id(0);
  const int ty = get_local_id(1);
  const int x = (int)get_group_id(0) * (TILE - 2 * margin) - margin + tx;
  const int y = (int)get_group_id(1) * (TILE - 2 * margin) - margin + ty;
  const bool on_chip = x >= 0 && x < columns && y >= 0 && y < rows;
  const long cell = (long)y * columns + x;
  const int west = tx - (x > 0 && tx > 0);
  const int east = tx + (x < columns - 1 && tx < TILE - 1);
  const int north = ty - (y > 0 && ty > 0);
  const int south = ty + (y < rows - 1 && ty < TILE - 1);

  const float gain = on_chip ? c.heating * power[cell] : 0.0f;
  float here = on_chip ? before[cell] : 0.0f;
  for (int step = 0; step < steps; ++step) {
    tile[ty][tx] = here;
    barrier(CLK_LOCAL_MEM_FENCE);
    const float around = tile[ty][west] + tile[ty][east] + tile[north][tx] + tile[south][tx];
    here += gain + c.conduction * (around - 4.0f * here) + c.cooling * (c.ambient - here);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (on_chip && min(tx, ty) >= margin && max(tx, ty) < TILE - margin) after[cell] = here;
}
