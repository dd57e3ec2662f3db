// Every kernel takes a[FIELDS, ROWS, COLUMNS] to b, a row of 16 columns for each work-item, and reads
// the rows above and below in a ring.
#define FIELDS 3
#define ROWS 96
#define COLUMNS 1024
#define PLANE (ROWS * COLUMNS)
#define ROW(dy) ((get_global_id(1) + ROWS + (dy)) % ROWS * COLUMNS + 16 * get_global_id(0))

typedef struct { uint low, high[3]; } record;
typedef struct __attribute__((packed)) { uchar tag; uint value; } tight;

uint first_of(global const uint* from);
global const uint* below(global const uint* from) { return from + ROW(1); }
uint second_of(global const uint* from) { return first_of(from + 1); }
uint first_of(global const uint* from) { return*from; }
void add_to(global uint to[], uint value) { to[0] += value; }

kernel void traced(global const uint* restrict const a, global uint* b) {
  for (int field = 0; field < FIELDS; ++field, b += PLANE) {
    global const uint* above = 0;
    above = &a[field * PLANE + ROW(-1)];
    global const uint* under = below(a + field * PLANE);
    global uint* to = b + ROW(0);
    vstore4(vload4(1, above) + vload4(under[0] % 4, under), 0, to);
    ((global uint4*)to)[1] = *(global const uint4*)under;
    ((global uint4*)to + 1)->yw += ((global const uint4*)above)[2].xz;
    ((global uint4*)to)[1].lo.x ^= above[under[above[3] % 16] % 16];
    global record* mixed = (global record*)(to + 8);
    *mixed = *(global const record*)(field == 1 ? above : under);
    mixed->high[field]++;
    --(*mixed).low;
    to += 12;
    *to++ = second_of(above) + as_uint(as_float(under[5])) + sizeof *under;
    0[to] = (above, under)[7] + (under - above > 0);
    atomic_xchg(to + 1, above[9]);
    add_to(to, 3);
    to[2] = 0;
    vstore_half(modf(under[1] % 64 / 4.0f, (global float*)to + 2), 0, (global half*)(to + 2));
  }
}

// Elements beyond both ends of the buffer are loaded, and then ignored.
kernel void strays(global const volatile uint* a, global uint* b, int wanted) {
  for (int field = 0; field < FIELDS; ++field) {
    for (int x = 0; x < 16; ++x) {
      const uint far = a[FIELDS * PLANE + x] + a[-1 - x];
      b[field * PLANE + ROW(0) + x] = 3 * a[field * PLANE + ROW(1) + x] + (field == wanted ? far : 1);
    }
  }
}

// No access through `a` can be traced.
kernel void untraced(global const uint* a, global uint* b) {
  for (int field = 0; field < FIELDS; ++field) {
    global const uint* rows[] = {a + field * PLANE + ROW(-1), a + field * PLANE + ROW(1)};
    for (int x = 0; x < 16; ++x) {
      b[field * PLANE + ROW(0) + x] =
          rows[x % 2][x] + first_of((global const uint*)((size_t)rows[0] + 4)) +
          ((global const tight*)rows[1])->value;
    }
  }
}
