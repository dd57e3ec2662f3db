"""Inputs as other programs write them, and what the output holds."""

import xml.etree.ElementTree as ET
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest

from harness import assert_same_bits, build_text, read_datasets, run, write_datasets
from modes import COPIED

KERNELS = """
typedef struct { char tag; float3 at; double mass[2]; struct { short a, b; } pair; } body;
kernel void twice(global float* a, int nx) { a[get_global_id(1) * nx + get_global_id(0)] *= 2; }
"""

GRID = """source "job.cl"
param int ny  param int nx
buffer float a[ny, nx]
kernel twice per item (x, y) { writes a[y, x]  split x, y }
run { load a as "fields/T"  twice(a, nx) over (nx, ny) local (1, 1)  store a }
"""

VALUES = np.random.default_rng(3).normal(size=(37, 22)) * 100


def h5py_writer(dtype, **options):
    def write(path):
        with h5py.File(path, "w") as file:
            file.create_dataset("fields/T", data=VALUES.astype(dtype), **options)
        return VALUES.astype(dtype)

    return write


def write_like_matlab(path):
    with h5py.File(path, "w", userblock_size=512) as file:
        data = file.create_dataset("fields/T", data=VALUES, chunks=(37, 5), compression=3)
        data.attrs["MATLAB_class"] = np.bytes_("double")
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file, Platform: GLNXA64")
    return VALUES


def netcdf_writer(dtype, **attributes):
    def write(path):
        with netCDF4.Dataset(path, "w") as file:
            group = file.createGroup("fields")
            group.createDimension("y", None)
            group.createDimension("x", 22)
            variable = group.createVariable("T", dtype, ("y", "x"), zlib=True)
            variable.setncatts(attributes)
            variable[:] = VALUES
        with netCDF4.Dataset(path) as file:
            return np.asarray(file["fields/T"][:])

    return write


WRITERS = {
    "big-endian doubles, compressed": h5py_writer(
        ">f8", chunks=(5, 7), compression="gzip", shuffle=True, fletcher32=True
    ),
    "big-endian floats": h5py_writer(">f4"),
    "halves": h5py_writer("f2"),
    "shorts": h5py_writer(">i2"),
    "booleans": h5py_writer(bool),
    "MATLAB": write_like_matlab,
    "netCDF-4": netcdf_writer("f4"),
    "packed netCDF-4": netcdf_writer("i2", scale_factor=0.125, add_offset=3.0),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_an_hdf5_input_loads_however_it_was_written(writer):
    stored = WRITERS[writer]("my input=1.h5")
    write_datasets("other.h5", unrelated=[1])
    options = ["--input", "other.h5", "--input", "my input=1.h5", "--output", "my output.h5"]
    options += ["--matlab-order", "reversed"]
    run(build_text(GRID, KERNELS), 4, *options).succeeded()
    assert_same_bits(read_datasets("my output.h5")["a"], 2 * stored.astype(np.float32))
    with h5py.File("my output.h5") as file:
        assert dict(file.attrs) == {"ny": 37, "nx": 22, "dcl.format": 1}


@pytest.mark.parametrize("form", ["npy", "big-endian npy", "raw"])
def test_npy_and_raw_inputs_load(form):
    if form == "raw":
        VALUES.astype(np.float32).tofile("a.bin")
        options = ["--input", "fields/T=a.bin", "--set", "ny=37", "--set", "nx=22"]
    else:
        np.save("a.npy", VALUES.astype("<f4" if form == "npy" else ">f8"))
        options = ["--input", "/fields/T=a.npy"]
    run(build_text(GRID, KERNELS), 3, *options).succeeded()
    assert_same_bits(read_datasets("job.h5")["a"], 2 * VALUES.astype(np.float32))


def save_hdf5(values, **options):
    def save():
        with h5py.File("bad", "w") as file:
            file.create_dataset("fields/T", data=values, **options)

    return save


def save_npy(values, cut=0):
    def save():
        np.save("bad.npy", values)
        whole = Path("bad.npy").read_bytes()
        Path("bad").write_bytes(whole[: len(whole) - cut])

    return save


@pytest.mark.parametrize(
    ("save", "option", "phrase"),
    [
        (lambda: None, "bad", "No such file"),
        (lambda: write_datasets("bad", **{"fields/t": [1]}), "bad", "Did you mean 'fields/t'?"),
        (save_hdf5(VALUES.T), "bad", "has shape [22, 37], but the buffer 'a' needs [37, 22]"),
        (save_hdf5(VALUES.astype("S9")), "bad", "does not hold plain numbers"),
        (save_npy(VALUES, cut=9), "fields/T=bad", "cut short"),
        (lambda: VALUES.tofile("bad"), "fields/T=bad", "has shape [1628]"),
    ],
)
def test_an_input_that_cannot_be_used_is_refused_with_the_cause(save, option, phrase):
    save()
    options = ["--input", option, "--set", "ny=37", "--set", "nx=22"]
    run(build_text(GRID, KERNELS), 2, *options).failed(2, phrase)
    assert not list(Path().glob("job.h5")) + list(Path().glob("dcl-*"))


TYPES = """source "job.cl"
param int n
buffer body bodies[n]
buffer float3 points[n]
buffer uchar counts[n]
buffer half small[n]
buffer int untouched[n, 3], nothing[0]
run {
  load bodies  load points  load counts  load small
  store bodies  store points as "in/a/group"  store counts  store small
  store untouched  store nothing
}
"""

PAIR = [("b", "u1"), ("a", "f8")]
BODY = np.dtype(
    [("mass", ">f4", 2), ("extra", "i8"), ("pair", PAIR), ("at", "f8", 3), ("tag", "i4")]
)


def typed_inputs(n):
    bodies = np.zeros(n, BODY)
    count = np.arange(n)
    bodies["mass"], bodies["at"] = np.outer(count, [1, 2]), np.outer(count, [0.1, 2, 3])
    bodies["tag"], bodies["pair"]["a"], bodies["pair"]["b"] = -count, 3 * count, count
    # A MATLAB vector is a row of doubles.
    counts = count.astype(float).reshape(1, n)
    return {"bodies": bodies, "points": bodies["at"].ravel(), "counts": counts, "small": count / 7}


def test_structs_vectors_and_halves_keep_their_values():
    given = typed_inputs(50)
    run(build_text(TYPES, KERNELS), 3, "--input", write_datasets("in.h5", **given)).succeeded()
    result = read_datasets("job.h5")
    for name, dtype in {"tag": "i1", "at": "f4", "mass": "f8"}.items():
        assert_same_bits(result["bodies"][name].copy(), given["bodies"][name].astype(dtype))
    assert result["bodies"]["pair"].tolist() == [(3 * i, i) for i in range(50)]
    assert_same_bits(result["in/a/group"], given["bodies"]["at"].astype("f4"))
    assert_same_bits(result["counts"], np.arange(50, dtype="u1"))
    assert_same_bits(result["small"], given["small"].astype("f2"))
    assert_same_bits(result["untouched"], np.zeros((50, 3), "i4"))
    assert result["nothing"].shape == (0,)


@pytest.mark.parametrize(("value", "phrase"), [(256, "does not fit"), (2.5, "not a whole number")])
def test_a_bad_value_on_the_last_rank_ends_them_all_and_keeps_the_earlier_output(value, phrase):
    given = typed_inputs(50)
    given["counts"][0, 49] = value
    earlier = write_datasets("out.h5", earlier=[1, 2]).read_bytes()
    options = ["--input", write_datasets("in.h5", **given), "--output", "out.h5"]
    outcome = run(build_text(TYPES, KERNELS), 4, *options)
    outcome.failed(2, "[0, 49]", "'counts'", phrase)
    assert Path("out.h5").read_bytes() == earlier
    assert sorted(path.name for path in Path().iterdir()) == ["in.h5", "out.h5"]


FRAMES = """source "job.cl"
buffer float a[9, 14]
kernel twice per item (x, y) { writes a[y, x] }
run {
  a[y in *, x in *] = 100 * y + x
  for step in 1..3 {
    twice(a, 14) over (14, 9) local (1, 1)
    var long cube = step * step * step
    append a as "a<&>"  append cube  append a[*, 3] as "column"
    store a[2..4, *] as "rows"
    store a[7..0 by -2, 1..<14 by 5] as "sparse/{step}"
  }
  store a[8, 13] as "corner"
}
"""


@pytest.mark.parametrize(("ranks", "mode"), [(1, {}), (4, COPIED)])
def test_frames_slices_and_variables_are_stored(ranks, mode):
    run(build_text(FRAMES, KERNELS), ranks, env=mode).succeeded()
    frames = np.float32([2**s * np.add.outer(100 * np.arange(9), np.arange(14)) for s in (1, 2, 3)])
    expected = {
        "a<&>": frames,
        "cube": np.int64([1, 8, 27]),
        "column": frames[:, :, 3],
        "rows": frames[2, 2:5],
        "corner": frames[2, 8, 13],
    } | {f"sparse/{s + 1}": frames[s, 7::-2, 1::5] for s in range(3)}
    result = read_datasets("job.h5")
    assert result.keys() == expected.keys()
    for name, values in expected.items():
        assert_same_bits(result[name], np.array(values))

    series = ET.parse("job.xdmf").findall("Domain/Grid[@CollectionType='Temporal']/Grid")
    assert [grid.find("Time").get("Value") for grid in series] == ["0", "1", "2"]
    for part in ("Topology", "Attribute/DataItem"):
        assert series[1].find(part).get("Dimensions") == "1 9 14"
    assert series[1].find("Attribute//DataItem[@Format='HDF']").text == "job.h5:/a<&>"
