// One pass of Stockham's radix-2 transform of each row, scaled so that it keeps the norm.
kernel void butterflies(global const float2* from, global float2* to, int half_length, int width) {
  const int i = get_global_id(0), row = get_global_id(1) * 2 * half_length;
  const int k = i & (width - 1);
  const float angle = -M_PI_F * k / width;
  const float2 turn = (float2)(cos(angle), sin(angle));
  const float2 a = from[row + i], b = from[row + i + half_length];
  const float2 turned = (float2)(b.x * turn.x - b.y * turn.y, b.x * turn.y + b.y * turn.x);
  to[row + 2 * i - k] = (a + turned) * M_SQRT1_2_F;
  to[row + 2 * i - k + width] = (a - turned) * M_SQRT1_2_F;
}
