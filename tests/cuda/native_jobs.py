"""Two jobs that put a kernel's own PTX to the test, with their inputs and NumPy's results."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness import read_datasets, run, write_datasets
from tests.cuda.either_compiler import SPECS

GROUPS = 96
N = 128 * GROUPS
TYPES = {"f2": "half", "f4": "float", "i4": "int", "u4": "uint"}
GUARDED = "per item (i) { reads in[i-2..i+2], from[i], to[i]  writes out[i] }"


@dataclass
class NativeJob:
    source: str
    # What follows the file's name, and any meta-functions.
    declarations: str
    launches: list[str]
    inputs: dict[str, np.ndarray]
    expected: dict[str, np.ndarray]

    def write(self, folder: Path) -> Path:
        shutil.copy(SPECS / self.source, folder)
        lines = [f'source "{self.source}" {self.declarations}']
        for name, values in (self.inputs | self.expected).items():
            lines.append(f"buffer {TYPES[values.dtype.str[1:]]} {name}{list(values.shape)}")
        lines += ["run {", *(f"load {name}" for name in self.inputs), *self.launches]
        lines += [*(f"store {name}" for name in self.expected), "}"]
        (folder / "job.dcl").write_text("\n".join(lines))
        return folder / "job.dcl"

    def run(self, program, ranks, *options, env=None, **changed):
        write_datasets("in.h5", **(self.inputs | changed))
        files = ["--input", "in.h5", "--output", "out.h5"]
        return run(program, ranks, *files, "--strict", "--fixed-plan", *options, env=env)

    def assert_results(self):
        found = read_datasets("out.h5")
        wrong = [
            f"{name}: {(found[name] != values).sum()} of {values.size} are wrong"
            for name, values in self.expected.items()
            if not np.array_equal(found[name], values)
        ]
        assert not wrong, "\n".join(wrong)

    def line_of(self, words):
        text = (SPECS / self.source).read_text()
        return f"{self.source}:{text[: text.index(words)].count(chr(10)) + 1}"


def near_indices(random):
    """The inputs of a guarded gather, and the elements that it reads."""
    i = np.arange(N)
    read = np.clip(i + random.integers(-2, 3, N), 0, N - 1)
    return {"starts": (read - i).astype("i4"), "ends": np.zeros(N, "i4")}, read


def reversed_rows(values, length):
    return values.reshape(-1, length)[:, ::-1].ravel()


def rewritten_job(shared_bytes):
    """Kernels that any device can run."""
    random, i, count = np.random.default_rng(1), np.arange(N), shared_bytes // 4
    indices, read = near_indices(random)
    values, w = random.integers(-99, 99, N, "i4"), np.array([3, -1, 4, 9], "i4")
    inputs = indices | {
        "values": values,
        "w": w,
        "reals": random.random(N, "f4"),
        "long_rows": random.integers(0, 2**31, 6 * count, "i4"),
        "planes": random.integers(0, 2**31, (3, N), "i4"),
    }
    results = {
        "by_call": np.where(i % 2, i * w[i // 128 % 4], i + 24000 * (i // 512)),
        "by_weight": values * w[i % 4] + w[2] + np.array([2, 3, 5, 7])[i % 4],
        "by_scale": values * -3 + 11,
        "by_shared": reversed_rows(inputs["long_rows"], count),
        "by_copy": reversed_rows(values * (i < N - 131), 128),
        "by_turn": np.roll(inputs["planes"], -1, 1),
    }
    expected = {name: result.astype("i4") for name, result in results.items()}
    expected |= {"by_index": inputs["reals"][read], "counter": np.array([(values > 0).sum()], "u4")}
    every = f"groups ({GROUPS}) local (128)"
    launches = [
        "called(by_call) groups (4, 24) local (128, 1)",
        f"weighed(values, by_weight) {every}",
        f"scaled({{-3, values, 11, by_scale}}) {every}",
        f"reversed(long_rows, by_shared, {count}) groups (6) local (256) shared ({shared_bytes})",
        f"staged(values, by_copy, {N - 131}) groups ({GROUPS}) local (32)",
        f"moved(reals, starts, ends, by_index) {every}",
        f"turned(planes, by_turn, {N}) {every}",
    ]
    declarations = f"with weights = w, hits = counter\nkernel moved {GUARDED}"
    return NativeJob("rewritten.cu", declarations, launches, inputs, expected)


def native_only_job():
    """The matrices hold small integers, so their products are exact in any order."""
    random, i = np.random.default_rng(2), np.arange(32 * GROUPS)
    shapes = {
        "a": (192, 48),
        "b": (64, 48),
        "tall": (GROUPS, 16, 32),
        "thin": (GROUPS, 8, 16),
        "left": (GROUPS, 16, 8),
        "right": (GROUPS, 8, 8),
        "first": (GROUPS,),
        "second": (GROUPS,),
    }
    indices, read = near_indices(random)
    inputs = indices | {n: random.integers(-4, 5, shape).astype("f2") for n, shape in shapes.items()}
    inputs |= {
        "c": random.integers(-99, 99, (192, 64)).astype("f4"),
        "reals": random.random(N, "f4"),
        "eights": np.repeat(i, 8).astype("i4"),
    }
    of = {name: inputs[name].astype("f4") for name in shapes}
    expected = {
        "c": inputs["c"] + of["a"] @ of["b"].T,
        "by_columns": of["thin"] @ of["tall"],
        "by_fragments": of["left"] @ of["right"].transpose(0, 2, 1),
        "by_group": np.repeat(16 * of["first"] * of["second"], 512),
        "by_bulk": reversed_rows(inputs["reals"], 128),
        "by_barrier": reversed_rows(inputs["reals"], 128),
        "by_hand": inputs["reals"][: len(i)],
        "times": np.c_[i, np.ones((len(i), 3))].astype("i4"),
        "samples": i.astype("i4"),
        "by_index": inputs["reals"][read],
    }
    launches = ["tiles(a, b, c, 64, 48) groups (2, 12) local (64, 1)"] + [
        f"{call} groups ({GROUPS}) local ({threads})"
        for call, threads in {
            "oblong(tall, thin, by_columns)": 32,
            "fragments(left, right, by_fragments)": 32,
            "warp_group(first, second, by_group)": 128,
            "bulk(reals, by_bulk)": 128,
            "awaited(reals, by_barrier)": 128,
            "handed(reals, by_hand)": 64,
            "timed(times)": 32,
            "sampled(eights, samples)": 32,
            "nearby(reals, starts, ends, by_index)": 128,
        }.items()
    ]
    declarations = f'options "-arch=sm_90a"\nkernel nearby {GUARDED}'
    return NativeJob("native_only.cu", declarations, launches, inputs, expected)


def assert_breaches_stop(job, program, kernel, *options):
    """On three ranks, the last one's first work-item reaches for the first rank's elements."""
    item, place = 2 * N // 3, job.line_of("out[i + to[i]]")
    for indices, access in (("starts", "reads in[5]"), ("ends", "writes out[5]")):
        far = job.inputs[indices].copy()
        far[item] = 5 - item
        outcome = job.run(program, 3, *options, **{indices: far})
        outcome.failed(1, f"'{kernel}' {access} at {place}", f"Work-item ({item})")
