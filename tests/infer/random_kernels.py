"""Seeded kernels that stay in bounds and have no races, and a spec that launches them.

The bodies are in what OpenCL C, CUDA and C++ share, given the few definitions of `SHIM`.
"""

import random
from dataclasses import dataclass
from pathlib import Path

# The spec's defaults are what the inference sees. The job runs with SETTINGS, some of which make
# an unsigned sum wrap round or a dividend negative.
DEFAULTS = {"w": 32, "h": 16, "n": 512, "s": 2, "d": 1, "m": 3}
SETTINGS = [
    {"w": 32, "h": 16, "n": 512, "s": 2, "d": 1, "m": 3},
    {"w": 19, "h": 23, "n": 397, "s": 3, "d": -5, "m": 2**32 - 1},
    {"w": 24, "h": 9, "n": 256, "s": 1, "d": 0, "m": 2**32 - 7},
]
PLANES = 3
MOST_ITEMS = 256
ENTRIES = 3

# Name, type, whether it is const, and extents.
BUFFERS = [
    ("a", "float", True, ["h", "w"]),
    ("cube", "float", True, [str(PLANES), "h", "w"]),
    ("b", "float", True, ["n"]),
    ("first", "int", True, [str(MOST_ITEMS + 1)]),
    ("cols", "int", True, [str((ENTRIES + 1) * MOST_ITEMS)]),
    ("spare", "int", False, [str((ENTRIES + 1) * MOST_ITEMS)]),
    ("out", "float", False, [str(4 * MOST_ITEMS)]),
    ("grid", "float", False, ["h", "w"]),
    ("sums", "int", False, ["16"]),
    ("totals", "float", False, ["16"]),
    ("flags", "int", False, ["n"]),
]
FILLS = {
    "first": f"i * {ENTRIES} - i % {ENTRIES}",
    "cols": "(i * 37 + 11) % n",
    "b": "i % 7",
}
VALUES = "int w, int h, int n, int s, int d, uint m, settings p, int2 v"

PRELUDE = """typedef struct { short small; int shift[3]; uint step; } settings;
constant int table[5] = {0, 1, -1, 2, -3};
HELPER int round_edge(int i, int size) { return i < 0 ? i + size : i >= size ? i - size : i; }
"""

OPENCL = """#define HELPER
void add_real(volatile global float* p, float x) {
  int seen = as_int(*p), old;
  do {
    old = seen;
    seen = atomic_cmpxchg((volatile global int*)p, old, as_int(as_float(old) + x));
  } while (seen != old);
}
"""

SHIM = """typedef unsigned int uint;
typedef unsigned char uchar;
typedef unsigned short ushort;
HELPER int clamp(int i, int low, int high) { return min(max(i, low), high); }
HELPER int mad24(int i, int j, int k) { return i * j + k; }
HELPER float4 vload4(size_t i, const float* p) {
  return float4{p[4 * i], p[4 * i + 1], p[4 * i + 2], p[4 * i + 3]};
}
HELPER void vstore4(float4 q, size_t i, float* p) {
  p[4 * i] = q.x, p[4 * i + 1] = q.y, p[4 * i + 2] = q.z, p[4 * i + 3] = q.w;
}
"""

CUDA = f"""#include <cstdio>
#define HELPER __device__ __forceinline__
#define kernel extern "C" __global__
#define constant __device__ const
#define ALONG(of, d) (d == 0 ? of.x : of.y)
#define get_local_id(d) ALONG(threadIdx, d)
#define get_group_id(d) ALONG(blockIdx, d)
#define get_local_size(d) ALONG(blockDim, d)
#define get_num_groups(d) ALONG(gridDim, d)
#define get_global_id(d) (get_group_id(d) * get_local_size(d) + get_local_id(d))
#define get_global_size(d) (get_num_groups(d) * get_local_size(d))
#define atomic_add atomicAdd
#define atomic_max atomicMax
#define atomic_or atomicOr
#define add_real atomicAdd
{SHIM}"""


@dataclass(frozen=True)
class Value:
    """An `int` expression, with bounds that hold in the run."""

    text: str
    low: int
    high: int


@dataclass(frozen=True)
class Launch:
    groups: tuple[int, int]
    local: tuple[int, int]
    offset: int
    # Whether w and h change places, so that they are not the buffers' extents.
    is_turned: bool


@dataclass(frozen=True)
class Kernel:
    name: str
    body: str
    dimensions: int
    launches: list[Launch]
    # Whether the index buffer `cols` is also passed for `spare`, which is written.
    is_aliased: bool


class _Writer:
    def __init__(self, dice: random.Random, settings: dict[str, int], is_cuda: bool):
        self.dice, self.is_cuda, self.names = dice, is_cuda, 0
        self.dimensions = dice.choice([1, 2])
        self.launches = [self.launch(False)]
        if dice.random() < 0.2:
            self.launches.append(self.launch(dice.random() < 0.5))
        sides = [settings["w"], settings["h"]]
        is_turned = any(one.is_turned for one in self.launches)
        self.sizes = {
            name: Value(name, min(sides), max(sides)) if is_turned else self.fixed(name, settings)
            for name in "wh"
        } | {"n": self.fixed("n", settings), "planes": Value(str(PLANES), PLANES, PLANES)}
        self.m = settings["m"]
        s, d = self.fixed("s", settings), self.fixed("d", settings)
        self.positive = [s, Value("(int)p.step", s.low + 1, s.low + 1), Value("v.y", 4, 4)]
        self.uniform = [
            *self.positive,
            d,
            Value("(int)p.small", -2, -2),
            Value("p.shift[1]", d.low, d.low),
        ]
        self.varying = []
        for axis, name in enumerate("xy"[: self.dimensions]):
            most = max(one.groups[axis] * one.local[axis] + one.offset for one in self.launches)
            self.varying += 3 * [Value(name, 0, most - 1)]
        self.varying += [Value("lane", 0, 31), Value("group", 0, 7)]

    @staticmethod
    def fixed(name: str, settings: dict[str, int]) -> Value:
        return Value(name, settings[name], settings[name])

    def launch(self, is_turned: bool) -> Launch:
        offset = 0 if self.is_cuda or self.dice.random() < 0.9 else 3
        if self.dimensions == 1:
            local = self.dice.choice([8, 16, 32])
            return Launch((self.dice.choice([3, 4, 8]), 1), (local, 1), offset, is_turned)
        groups = (self.dice.choice([2, 4]), self.dice.choice([3, 4]))
        return Launch(groups, self.dice.choice([(4, 4), (8, 2)]), offset, is_turned)

    def name(self) -> str:
        self.names += 1
        return f"t{self.names}"

    def number(self, low: int, high: int) -> Value:
        value = self.dice.randint(low, high)
        return Value(f"({value})", value, value)

    def divisor(self) -> Value:
        return self.dice.choice([self.number(2, 9), self.dice.choice(self.positive)])

    def value(self, depth: int = 2) -> Value:
        dice = self.dice
        if depth == 0 or dice.random() < 0.25:
            return dice.choice(self.varying)
        a = self.value(depth - 1)
        other = dice.choice([self.number(-3, 3), dice.choice(self.uniform), self.value(depth - 1)])
        reach = max(-a.low, a.high)
        match dice.choice(6 * ["+"] + ["-", "*", "*", "/", "%", "bits", "pick", "cast", "table"]):
            case "+":
                return Value(f"({a.text} + {other.text})", a.low + other.low, a.high + other.high)
            case "-":
                return Value(f"({other.text} - {a.text})", other.low - a.high, other.high - a.low)
            case "*":
                by = dice.choice([self.number(-2, 4), dice.choice(self.uniform)])
                ends = [a.low * by.low, a.high * by.low]
                return Value(f"({a.text} * {by.text})", min(ends), max(ends))
            case "/":
                return Value(f"({a.text} / {self.divisor().text})", min(a.low, 0), max(a.high, 0))
            case "%":
                by = self.divisor()
                return Value(f"({a.text} % {by.text})", -by.high if a.low < 0 else 0, by.high)
            case "bits":
                sign = dice.choice([">> 1", ">> s", "& 7", "& ~3", "^ 1", "^ s", "| 1", "& 12"])
                return Value(f"({a.text} {sign})", -reach - 4 if a.low < 0 else 0, reach + 15)
            case "pick":
                form = dice.choice(["min({0}, {1})", "max({0}, {1})", "({2} ? {0} : {1})"])
                text = form.format(a.text, other.text, self.condition())
                return Value(text, min(a.low, other.low), max(a.high, other.high))
            case "cast":
                return self.cast(a)
        return Value(f"({a.text} + table[(uint){other.text} % 5])", a.low - 3, a.high + 2)

    def cast(self, a: Value) -> Value:
        signed = self.m if self.m < 2**31 else self.m - 2**32
        return self.dice.choice([
            Value(f"(int)(uchar)({a.text} * 5)", 0, 255),
            Value(f"(int)(signed char)({a.text} + 100)", -128, 127),
            Value(f"(int)((uint){a.text} + m)", a.low + signed, a.high + signed),
            Value(f"(int)(((uint){a.text} - 1u) % (uint)n)", 0, self.sizes["n"].high),
            Value(f"(int)(((uint){a.text} + m) % 11u)", 0, 10),
            Value(f"(int)((uint){a.text} * 2654435761u >> 27)", 0, 31),
            Value(f"(int)((ushort){a.text} >> 11)", 0, 31),
            Value(f"(int)((float){a.text} * 0.5f)", min(a.low, 0), max(a.high, 0)),
        ])  # fmt: skip

    def condition(self) -> str:
        a = self.value(self.dice.randint(0, 1)).text
        bound = self.dice.choice([self.number(0, 20), *self.uniform, self.sizes["w"]]).text
        return self.dice.choice([
            f"{a} < {bound}",
            f"{a} >= {bound}",
            f"{a} == {bound}",
            f"{a} != {bound}",
            f"{a} % 2 == 0",
            f"(uint)({a} - 2) < (uint){bound}",
            f"({a} > 2 && {self.value(0).text} <= {bound})",
            f"({a} < 3 || {self.value(0).text} > {bound})",
        ])  # fmt: skip

    def fitted(self, size: Value, guards: list[str], index: Value | None = None) -> str:
        """An index below `size`, wherever the conditions that it adds to `guards` hold."""
        index = index or self.value()
        i, end = index.text, size.text
        if index.low >= 0 and index.high < size.low:
            return i
        ways = ["guard", "guard", "unsigned", "clamp", "modulo"]
        ways += 2 * ["edge"] if index.low >= -size.low and index.high < 2 * size.low else []
        match self.dice.choice(ways):
            case "guard":
                guards += [f"{i} >= 0"] * (index.low < 0) + [f"{i} < {end}"] * (
                    index.high >= size.low
                )
                return i
            case "unsigned":
                guards.append(f"(uint){i} < (uint){end}")
                return i
            case "clamp":
                return f"clamp({i}, 0, {end} - 1)"
            case "edge":
                return f"round_edge({i}, {end})"
        if index.low >= -size.low:
            return f"(({i} + {end}) % {end})"
        return f"(({i} % {end} + {end}) % {end})"

    def read(self) -> str:
        guards: list[str] = []
        w, h, n, planes = (self.sizes[name] for name in ("w", "h", "n", "planes"))
        quarter = Value("(n / 4)", n.low // 4, n.high // 4)
        rows = Value(str(MOST_ITEMS), MOST_ITEMS, MOST_ITEMS)

        def at(size: Value) -> str:
            return self.fitted(size, guards)

        kinds = 4 * ["line", "plane"] + ["cube", "spill", "vector", "bytes", "either", "indirect"]
        match self.dice.choice(kinds):
            case "line":
                text = f"acc += b[{at(n)}];"
            case "plane":
                form = self.dice.choice(
                    ["a[{} * w + {}]", "(a + (size_t){} * w)[{}]", "a[mad24({}, w, {})]"]
                )
                text = f"acc += {form.format(at(h), at(w))};"
            case "cube":
                text = f"acc += cube[({at(planes)} * h + {at(h)}) * w + {at(w)}];"
            case "spill":
                # The column may leave its row.
                flat = f"({at(h)} * w + {self.value().text})"
                guards += [f"{flat} >= 0", f"{flat} < w * h"]
                text = f"acc += a[{flat}];"
            case "vector":
                form = self.dice.choice(["vload4({}, b)", "((global const float4*)b)[{}]"])
                text = f"float4 q = {form.format(at(quarter))}; acc += q.x + q.y + q.z + q.w;"
            case "bytes":
                text = f"acc += ((global const uchar*)b)[{at(Value('(4 * n)', 4 * n.low, 0))}];"
            case "either":
                text = f"acc += ({self.condition()} ? a : cube + w)[{at(w)}];"
            case _:
                row, k = at(rows), self.name()
                text = self.dice.choice([
                    f"acc += b[cols[{row}]];",
                    f"acc += b[{row} < 9 ? (cols[{row}] > 99 ? cols[{row}] - 1 : 3) : 5];",
                    f"for (int {k} = 0; {k} < first[{row} + 1] - first[{row}]; ++{k}) "
                    f"acc += b[cols[first[{row}] + {k}]];",
                    f"for (int {k} = first[{row}]; {k} < first[{row} + 1]; ++{k}) "
                    f"acc += b[cols[{k}]];",
                    f"for (int {k} = first[{row}] + lane % 2; {k} < first[{row} + 1]; {k} += 2) "
                    f"acc += b[cols[{k}]];",
                ])  # fmt: skip
        return self.guarded(guards, text)

    @staticmethod
    def guarded(guards: list[str], text: str) -> str:
        return f"if ({' && '.join(guards)}) {{ {text} }}" if guards else f"{{ {text} }}"

    def loop(self, depth: int) -> str:
        k, a, n = self.name(), self.value(1), self.sizes["n"]
        count, step = self.dice.choice([self.number(1, 6), *self.positive]), self.divisor().text
        near = (a.low - count.high, a.high + count.high)
        head, (low, high) = self.dice.choice([
            (f"for (int {k} = 0; {k} < {count.text}; ++{k})", (0, count.high)),
            (f"for (int {k} = -1; {k} <= 1; ++{k})", (-1, 1)),
            (f"for (int {k} = {a.text}; {k} < {a.text} + {count.text}; ++{k})", near),
            (f"for (int {k} = {a.text}; {k} != {a.text} + {count.text}; ++{k})", near),
            (f"for (int {k} = {a.text}; {k} > {a.text} - {count.text}; {k} -= {step})", near),
            (f"for (int {k} = x; {k} < n; {k} += get_global_size(0))", (0, n.high - 1)),
            (f"for (int {k} = lane; {k} < w; {k} += get_local_size(0))", (0, self.sizes["w"].high)),
            (f"for (int {k} = 0; {k} <= x; {k} += 4 * {step})", (0, MOST_ITEMS + 3)),
            (f"for (int {k} = 8; {k} > 0; {k} /= 2)", (1, 8)),
            (f"for (int {k} = 1; {k} < w; {k} *= 2)", (1, self.sizes["w"].high)),
            (f"for (uint u{k} = {count.text}; u{k}-- > 0;) "
            f"for (int {k} = u{k}; {k} <= (int)u{k}; ++{k})", (0, count.high)),
        ])  # fmt: skip
        if head.startswith(f"for (int {k} =") and self.dice.random() < 0.15:
            # The variable is used where the loop has left it.
            outside, self.varying = self.varying, [*self.varying, *8 * [Value(k, -2000, 2000)]]
            stop, after = self.condition(), self.read()
            self.varying = outside
            return f"{{ int {k}; {head.replace('(int ', '(', 1)} if ({stop}) break; {after} }}"
        outside = self.varying
        self.varying = outside + 8 * [Value(k, low, high)]
        body = [self.statement(depth - 1)]
        if self.dice.random() < 0.2:
            leave = f"if ({self.condition()}) {self.dice.choice(['break', 'continue'])};"
            body.insert(self.dice.randint(0, 1), leave)
        self.varying = outside
        return f"{head} {{ {' '.join(body)} }}"

    def walk(self) -> str:
        guards: list[str] = []
        q, start = self.name(), self.fitted(Value("(n - 8)", self.sizes["n"].low - 8, 0), guards)
        text = f"global const float* {q} = b + {start}; "
        return self.guarded(guards, text + self.dice.choice([
            f"for (global const float* e = {q} + 2 * s; {q} < e; {q} += 2) acc += *{q};",
            f"int left = s; do acc += *{q}++; while (--left);",
            f"while (*{q} > 2) acc += *{q}++;",
        ]))  # fmt: skip

    def statement(self, depth: int = 2) -> str:
        choice = self.dice.random() if depth > 0 else 1
        if choice < 0.3:
            return self.loop(depth)
        if choice < 0.42:
            otherwise = f" else {{ {self.read()} }}" if self.dice.random() < 0.5 else ""
            return f"if ({self.condition()}) {{ {self.statement(depth - 1)} }}{otherwise}"
        return self.walk() if choice < 0.47 else self.read()

    def shared_write(self) -> str:
        guards: list[str] = []
        bin_ = self.fitted(Value("16", 16, 16), guards)
        atomic = self.dice.choice(["atomic_add", "atomic_max", "atomic_or"])
        return self.guarded(guards, self.dice.choice([
            f"{atomic}(&sums[{bin_}], x);",
            f"add_real(&totals[{bin_}], 1.0f);",
            f"flags[{bin_}] = s;",
            f"flags[cols[{bin_}]] = 1;",
        ]))  # fmt: skip

    def own_write(self) -> str:
        """Each element belongs to one item."""
        k, is_flat = self.name(), self.dimensions == 1
        text = self.dice.choice([
            "out[me] = acc;",
            "out[me] += acc;",
            "out[2 * me + 1] = acc;",
            "out[all - 1 - me] = acc;",
            "if (me % 2 == 0) out[me / 2] = acc;",
            f"if ({self.condition()}) out[me] = acc;",
            f"if ({self.condition()}) out[me] = acc; else out[me] = -acc;",
            f"for (int {k} = 0; {k} < s; ++{k}) out[me * s + {k}] = acc;",
            f"for (int {k} = me; {k} < n; {k} += all) out[{k}] = acc;",
            f"for (int {k} = 0; {k} < 3; ++{k}) "
            f"{{ if (me == {k}) break; out[{k} * all + me] = acc; }}",
            "float4 q = {acc, acc, acc, acc}; vstore4(q, me, out);",
            f"int {k} = 0; while ({k} < 3 && {k} < me % 5) ++{k}; out[4 * me + {k}] = acc;",
            f"int {k} = 0; for (; {k} < s; ++{k}) if (b[me % 9 + {k}] > 3) break; "
            f"out[4 * me + {k}] = acc;",
            f"for (int {k} = 0; {k} < 4; ++{k}) "
            f"{{ out[4 * me + {k}] = acc; if ({self.condition()}) break; }}",
            "((global ushort*)out)[2 * me] = (ushort)(acc > 3);",
            *3 * ["if (x < w * h) grid[x] = acc;" if is_flat
                  else "if (x < w && y < h) grid[y * w + x] = acc;"],
            "if (lane == 0) out[group] = acc;" if is_flat
            else "if (x < h && y < w) grid[x * w + y] = acc;",
        ])  # fmt: skip
        return f"{{ {text} }}"

    def kernel(self, name: str) -> Kernel:
        dice = self.dice
        skipped = "" if self.is_cuda else " - get_global_offset({0})"
        own = [f"(int)(get_global_id({axis}){skipped.format(axis)})" for axis in (0, 1)]
        lines = [
            "const int x = get_global_id(0), lane = get_local_id(0), group = get_group_id(0);",
            f"const int me = {own[0]}, all = get_global_size(0);",
            "float acc = 0;",
        ]
        if self.dimensions == 2:
            lines[1] = (
                "const int y = get_global_id(1), all = get_global_size(0) * get_global_size(1), "
                f"me = {own[1]} * (int)get_global_size(0) + {own[0]};"
            )
        if not self.is_cuda and dice.random() < 0.08:
            copy = dice.choice(
                ["copy(tile, b + group * 8, 8, 0)", "strided_copy(tile, b + group, 8, s, 0)"]
            )
            lines += ["local float tile[8];", f"event_t copied = async_work_group_{copy};"]
            lines += ["wait_group_events(1, &copied);", "acc += tile[lane % 8];"]
        elif dice.random() < 0.15:
            lines.append(f"if ({self.condition()}) return;")
        lines += [self.statement() for _ in range(dice.randint(1, 3))]
        if dice.random() < 0.2:
            lines.append(self.shared_write())
        is_aliased = dice.random() < 0.1
        if is_aliased:
            lines.append(f"spare[{ENTRIES * MOST_ITEMS} + me] = 0;")
        lines.append(self.own_write())
        if self.is_cuda:
            # Or else the compiler may leave out a load that brute force makes.
            lines.append('if (acc == -0.125f) printf("!");')
        body = "".join(f"  {line}\n" for line in lines)
        return Kernel(name, body, self.dimensions, self.launches, is_aliased)


@dataclass(frozen=True)
class Batch:
    kernels: list[Kernel]
    settings: dict[str, int]
    is_cuda: bool

    def definitions(self) -> str:
        pointers = ", ".join(
            f"global {'const ' * is_const}{held}* {name}" for name, held, is_const, _ in BUFFERS
        )
        return PRELUDE + "".join(
            f"kernel void {one.name}({pointers}, {VALUES}) {{\n{one.body}}}\n"
            for one in self.kernels
        )

    def write(self, folder: Path) -> Path:
        """Writes the source and the spec, and gives the spec's path."""
        source = "job.cu" if self.is_cuda else "job.cl"
        text = self.definitions()
        text = CUDA + text.replace("global ", "") if self.is_cuda else OPENCL + text
        (folder / source).write_text(text)
        lines = [f'source "{source}"']
        lines += [f"param {'uint' if k == 'm' else 'int'} {k} = {v}" for k, v in DEFAULTS.items()]
        lines += [f"buffer {held} {name}[{', '.join(shape)}]" for name, held, _, shape in BUFFERS]
        lines += ["run {", *(f"  {name}[i in *] = {formula}" for name, formula in FILLS.items())]
        lines += [
            f"  {_launch_text(one, launch)}" for one in self.kernels for launch in one.launches
        ]
        (folder / "job.dcl").write_text("\n".join([*lines, "  store out", "}", ""]))
        return folder / "job.dcl"


def _launch_text(kernel: Kernel, launch: Launch) -> str:
    passed = ["cols" if name == "spare" and kernel.is_aliased else name for name, *_ in BUFFERS]
    passed += ["h, w" if launch.is_turned else "w, h", "n, s, d, m, {-2, {0, d, 1}, s + 1}, {d, 4}"]
    sizes = {"groups": launch.groups, "local": launch.local}
    sizes |= {"offset": (launch.offset, launch.offset)} if launch.offset else {}
    return f"{kernel.name}({', '.join(passed)}) " + " ".join(
        f"{word} ({', '.join(map(str, size[: kernel.dimensions]))})" for word, size in sizes.items()
    )


def batch(seed: int, count: int, is_cuda: bool = False) -> Batch:
    dice = random.Random(seed)
    settings = SETTINGS[seed % len(SETTINGS)]
    kernels = [_Writer(dice, settings, is_cuda).kernel(f"k{i}") for i in range(count)]
    return Batch(kernels, settings, is_cuda)
