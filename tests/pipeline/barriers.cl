// Barriers among control flow that structuring rewrites. Groups have 8 work-items.
uint exchanged(local uint* shared, uint mine) {
  const int i = get_local_id(0);
  shared[i] = mine;
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint theirs = shared[(i + 3) % 8];
  barrier(CLK_LOCAL_MEM_FENCE);
  return mine * 3 + theirs;
}

#define START local uint shared[8]; const int i = get_local_id(0); uint x = data[get_global_id(0)]
#define EXCHANGE                       \
  shared[i] = x;                       \
  barrier(CLK_LOCAL_MEM_FENCE);        \
  x = x * 3 + shared[(i + 3) % 8];     \
  barrier(CLK_LOCAL_MEM_FENCE)
#define FINISH data[get_global_id(0)] = x

kernel void in_loops(global uint* data, int n) {
  START;
  for (int a = 0; a < n; ++a) {
    for (int b = 0; b < 3; ++b) {
      if (x & 4) x += b;
      EXCHANGE;
      if (a + b == 4) goto done;
      if (a == 1) goto next;
    }
    x = exchanged(shared, x + 1);
  next:;
  }
  x ^= 85;
done:
  FINISH;
}

kernel void under_uniform_conditions(global uint* data, int n) {
  START;
  const int group = get_group_id(0);
  if (group == 3) return;
  if (group & 1) {
    x += 7;
    if (n > 4) goto shared_part;
    x += 9;
  } else if (group == 0) {
  shared_part:
    EXCHANGE;
  }
  FINISH;
}

kernel void after_divergent_exits(global uint* data, int n) {
  START;
  for (int round = 0; round < n; ++round) {
    for (int a = 0; a < 4; ++a) {
      for (int b = 0; b < 4; ++b) {
        x = x * 5 + 1;
        if (x % 11 == 0) goto first;
        if (x % 13 == 0) goto second;
        if (x % 3 == 0) break;
      }
    }
    x += 100;
  first:
    x += 10;
  second:
    EXCHANGE;
  }
  FINISH;
}

kernel void after_a_divergent_tangle(global uint* data, int n) {
  START;
  for (int round = 0; round < n; ++round) {
    if (x & 1) goto odd;
  even:
    x = x / 2 + 1;
    if (x % 5 == 0 || x < 9) goto out;
  odd:
    x -= x / 4;
    if (x % 7 != 0) goto even;
  out:
    EXCHANGE;
  }
  FINISH;
}

kernel void in_a_uniform_tangle(global uint* data, int n) {
  START;
  if (get_group_id(0) & 1) goto second;
first:
  x += i;
  EXCHANGE;
second:
  x ^= x >> 3;
  EXCHANGE;
  if (--n > 0) goto first;
  FINISH;
}
