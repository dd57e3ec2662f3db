"""The kernels of the random jobs, each with a meta-function that a user might write for it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Kernel:
    parameters: str
    body: str
    # What follows the kernel's name in a spec.
    declaration: str
    # Whether the inferred meta-function would do too.
    is_inferred: bool = True

    def text(self, name: str) -> str:
        return f"kernel void {name}({self.parameters}) {{\n  {self.body}\n}}\n"


WORDS = "global const uint* from, global uint* to"
REALS = "global const float* from, global float* to"
INDEXED = f"{WORDS}, global const int* order"
GRID = "int nx, int ny"
ITEM = "const int i = get_global_id(0);"
CELL = "const int x = get_global_id(0), y = get_global_id(1), i = y * nx + x;"
REDUCTIONS = {"add": "+", "min": "min", "max": "max", "and": "&", "or": "|", "xor": "^"}
BINS = 64
PLANES = 3

KERNELS = {
    "diffuse": Kernel(
        f"{REALS}, {GRID}, float rate",
        f"""{CELL} const float c = from[i];
  const float w = x > 0 ? from[i - 1] : c, e = x < nx - 1 ? from[i + 1] : c;
  const float s = y > 0 ? from[i - nx] : c, n = y < ny - 1 ? from[i + nx] : c;
  to[i] = c + rate * (w + e + s + n - 4 * c);""",
        "per item (x, y) { reads from[y-1..y+1, x], from[y, x-1..x+1]  overwrites to[y, x] }",
    ),
    "ring": Kernel(
        f"{WORDS}, {GRID}, int reach",
        f"""{CELL}
  to[i] = from[i] + 3 * from[(y + ny - reach) % ny * nx + x] + from[y * nx + (x + reach) % nx];""",
        """per item (x, y) {
  reads from[y, x], from[wrap(y - reach), x], from[y, wrap(x + reach)]  overwrites to[y, x]
}""",
    ),
    "around": Kernel(
        f"{WORDS}, int n",
        f"{ITEM} to[i] += from[max(i - 1, 0)] + 5 * from[min(i + 1, n - 1)];",
        "per item (i) { reads from[i-1..i+1]  writes to[i] }",
    ),
    "stream": Kernel(
        f"{WORDS}, {GRID}",
        f"""{CELL}
  for (int p = 0; p < {PLANES}; ++p)
    to[p * nx * ny + i] = from[(p * ny + (y + ny + p - 1) % ny) * nx + x] * 3 + p;""",
        f"""per item (x, y) {{
  for p in 0..<{PLANES} {{ reads from[p, wrap(y + p - 1), x]  overwrites to[p, y, x] }}
}}""",
    ),
    "red_black": Kernel(
        f"global float* u, {GRID}, int colour",
        f"""{CELL}
  if (x > 0 && y > 0 && x < nx - 1 && y < ny - 1 && (x + y) % 2 == colour)
    u[i] = 0.25f * (u[i - 1] + u[i + 1] + u[i - nx] + u[i + nx]);""",
        "per item (x, y) { reads u[y-1..y+1, x-1..x+1]  writes u[y, x] }",
    ),
    "edge": Kernel(
        "global float* u, int nx, int row, float value",
        f"{ITEM} u[row * nx + i] = value + i;",
        "per item (x) { overwrites u[row, x] }",
    ),
    "occupy": Kernel(
        f"{WORDS}, uint mark",
        f"{ITEM} if (from[i] % 3 != 0) to[i / 2 * 2] = mark;",
        "per item (i) { reads from[i]  scatters to[i / 2 * 2] }",
    ),
    "mark": Kernel(
        f"{WORDS}, uint mark",
        f"{ITEM} if (from[i] & 4) to[i] = mark;",
        "per item (i) { reads from[i]  scatters to[i] }",
    ),
    "flag": Kernel(
        f"{WORDS}, uint mark",
        f"{ITEM} if (from[i] % 1021 == 0) to[from[i] / 7 % {BINS}] = mark;",
        "per item (i) { reads from[i]  scatters to[*] }",
    ),
    "sow": Kernel(
        INDEXED,
        f"{ITEM} if (from[i] % 3) to[order[i]] += from[i];",
        "per item (i) { reads from[i], order[i]  scatters to[*] }",
        is_inferred=False,
    ),
    **{
        f"bin_{name}": Kernel(
            WORDS,
            f"{ITEM} if (from[i] % 8 == 1) atomic_{name}(to + from[i] / 8 % {BINS}, from[i] * 77);",
            f"per item (i) {{ reads from[i]  reduces({sign}) to[*] }}",
        )
        for name, sign in REDUCTIONS.items()
    },
    "deposit": Kernel(
        f"{WORDS}, int n",
        f"{ITEM} atomic_add(to + min(i + 1, n - 1), from[i]); atomic_add(to + i, 3);",
        "per item (i) { reads from[i]  reduces(+) to[i..i+1] }",
    ),
    "spread": Kernel(
        WORDS,
        f"{ITEM} to[i] += from[i % {BINS}] >> 3;",
        f"per item (i) {{ reads from[i % {BINS}]  writes to[i] }}",
    ),
    "gather": Kernel(
        INDEXED,
        f"{ITEM} to[i] ^= from[order[i]];",
        "per item (i) { reads from[order[i]]  writes to[i] }",
    ),
    "place": Kernel(
        INDEXED,
        f"{ITEM} to[order[i]] = from[i] + 7;",
        "per item (i) { reads from[i]  overwrites to[order[i]] }",
    ),
    "transpose": Kernel(
        f"{WORDS}, {GRID}",
        f"{CELL} to[i] = from[x * ny + y] + 1;",
        "per item (x, y) { reads from[x * ny + y]  overwrites to[y, x] }",
    ),
    "sample": Kernel(
        f"{WORDS}, int n",
        f"{ITEM} to[i] += from[from[i] % n];",
        "per item (i) { reads from[*]  writes to[i] }",
    ),
    "lower": Kernel(
        f"{WORDS}, {GRID}",
        f"{CELL} if (x <= y) to[i] -= from[i];",
        "per item (x, y) { if x <= y { reads from[y, x]  writes to[y, x] }  split x, y }",
    ),
    "pairs": Kernel(
        "global uint* a, int n, int j",
        f"""{ITEM}
  if ((i ^ j) > i && (i ^ j) < n) {{ const uint low = a[i]; a[i] += a[i ^ j]; a[i ^ j] = low; }}""",
        "per item (i) { if (i ^ j) > i { writes a[i], a[i ^ j] } }",
    ),
    "fold_rows": Kernel(
        f"{WORDS}, int nx, local uint* room",
        """const int t = get_local_id(0), row = get_group_id(0);
  uint own = 0;
  for (int x = t; x < nx; x += get_local_size(0)) own += from[row * nx + x];
  room[t] = own;
  for (int left = get_local_size(0) / 2; left > 0; left /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t < left) room[t] += room[t + left];
  }
  if (t == 0) to[row * nx + row % nx] = room[0];""",
        "per group (row) { reads from[row, *]  writes to[row, row % nx] }",
    ),
    "grind": Kernel(
        f"global uint* a, {GRID}, int rounds",
        f"""{CELL} uint value = a[i] + i;
  for (int r = 0; r < (y < ny / 4 ? rounds : 1); ++r) value = value * 1664525 + 12345 ^ value >> 7;
  a[i] = value;""",
        "per item (x, y) { writes a[y, x] }",
    ),
    "to_real": Kernel(
        "global const uint* from, global float* to, global uint* spare",
        f"{ITEM} to[i] = to[i] * 0.5f + sqrt((float)(from[i] % 1000));",
        "per item (i) { reads from[i]  writes to[i]  unused spare }",
    ),
    "to_word": Kernel(
        "global const float* from, global uint* to",
        f"{ITEM} to[i] += as_uint(from[i]);",
        "per item (i) { reads from[i]  writes to[i]  split none }",
    ),
    # Its race does no harm, since the launch passes 0 for `mask`.
    "chaotic": Kernel(
        "global uint* a, int n, uint mask",
        f"{ITEM} a[i] = a[i] * 3 + (a[min(i + 1, n - 1)] & mask);",
        "per item (i) { reads a[i + 1]  writes a[i]  races a }",
        is_inferred=False,
    ),
}

SOURCE = "".join(kernel.text(name) for name, kernel in KERNELS.items())
