"""Frames and slices of datasets, and the order of MATLAB's indices."""

from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest
import scipy.io

from harness import assert_same_bits, dcl, read_datasets, write_datasets
from tests.inputs.loading import GRID, MATRIX, grid, listed, refused, start, write_matlab_73

SLICES = """
param int ny  param int nx  param int frames = 5
buffer float frame[ny, nx], turned[3, 4, 2], line[5]
run {
  for t in 0..<frames { load frame as "T"[t]  append frame }
  background { load line as "T"[*, 2, frames]  store line }
  load turned as "T"[4..0 by -2, 1..4, 1..<nx by 4]
  store turned
}
"""

SERIES = np.arange(5 * 6 * 7, dtype="f4").reshape(5, 6, 7)


def write_netcdf(values):
    with netCDF4.Dataset("in", "w", format="NETCDF3_CLASSIC") as file:
        for name, length in zip("tyx", (None, *values.shape[1:]), strict=True):
            file.createDimension(name, length)
        file.createVariable("T", "f4", tuple("tyx"))[:] = values


def write_npz(values, save=np.savez):
    with open("in", "wb") as file:
        save(file, T=values)


@pytest.mark.parametrize(
    "write",
    [
        lambda a: write_datasets("in", T=a),
        write_netcdf,
        write_npz,
        lambda a: write_npz(np.asfortranarray(a), np.savez_compressed),
        lambda a: scipy.io.savemat("in", {"T": a}, appendmat=False),
        lambda a: scipy.io.savemat("in", {"T": a}, appendmat=False, do_compression=True),
    ],
)
def test_frames_and_slices_are_those_of_numpy(write):
    write(SERIES)
    start(SLICES, "--input", "in", "--matlab-order", "same", ranks=2).succeeded()
    found = read_datasets("job.h5")
    assert_same_bits(found["frame"], SERIES)
    assert_same_bits(found["line"], SERIES[:, 2, 5].copy())
    assert_same_bits(found["turned"], SERIES[4::-2, 1:5, 1::4].copy())


def test_a_slice_reads_no_other_part_of_its_dataset():
    with h5py.File("in", "w") as file:
        values = np.concatenate([SERIES, SERIES[:1]])
        data = file.create_dataset("T", data=values, chunks=(1, 6, 7), compression="gzip")
        data.id.write_direct_chunk((5, 0, 0), b"no gzip")
    spec = SLICES.replace("[*, 2, frames]", "[0..4, 2, 5]")
    start(spec, "--input", "in").succeeded()
    assert_same_bits(read_datasets("job.h5")["frame"], SERIES)
    start(spec, "--input", "in", "--set", "frames=6").failed(2, "cannot read the dataset 'T'")


def test_a_slice_that_the_dataset_does_not_have_is_an_error():
    write_datasets("in", T=SERIES)
    start(SLICES, "--input", "in", "--set", "frames=6").failed(2, "index 5 is outside", "is 5")
    refused(SLICES, ["--input", "in", "--set", "ny=9"], "this slice of it [6, 7]", "needs [9, nx]")
    write_datasets("in", T=SERIES[0])
    refused(SLICES, ["--input", "in", "--set", "ny=1"], "gives it 3 indices")


def test_a_series_for_one_grid_is_refused_with_the_way_to_take_a_frame():
    write_datasets("in", a=SERIES)
    refused(GRID, ["--input", "in"], "[5, 6, 7]", "3 dimensions for 2", 'load a as "a"[0]')


def test_only_a_load_takes_a_slice_of_a_dataset():
    Path("job.dcl").write_text('buffer int a[2]  run { store a as "a"[0] }')
    dcl("check", "job.dcl").failed(2, "only 'load' takes a slice")


def write_matlab_7(path, matrix):
    scipy.io.savemat(path, {"a": matrix}, do_compression=True)


@pytest.mark.parametrize("write", [write_matlab_7, write_matlab_73])
def test_a_matlab_matrix_loads_the_way_that_it_fits(write):
    write("in.mat", MATRIX)
    np.testing.assert_array_equal(grid("--input", "in.mat", "--set", "nx=4"), MATRIX)
    np.testing.assert_array_equal(grid("--input", "in.mat", "--set", "nx=3"), MATRIX.T)
    np.testing.assert_array_equal(listed("float3", "in.mat"), MATRIX.T)


@pytest.mark.parametrize("matrix", [MATRIX, MATRIX[:, :3]])
def test_the_user_chooses_for_a_matlab_matrix_that_fits_both_ways(matrix):
    write_matlab_73("in.mat", matrix)
    given = ["--input", "in.mat"]
    refused(GRID, given, "both ways", "--matlab-order same", "--matlab-order reversed")
    given += ["--matlab-order", "same"]
    np.testing.assert_array_equal(grid(*given), matrix)
    np.testing.assert_array_equal(grid(*given, "--matlab-order", "a=reversed"), matrix.T)


def test_an_order_that_is_chosen_by_name_must_fit():
    write_matlab_73("in.mat", MATRIX)
    given = ["--input", "in.mat", "--set", "nx=3", "--matlab-order"]
    refused(GRID, [*given, "a=same"], "only in the other order")
    assert "names 'b'" in start(GRID, *given, "b=same", "--check").succeeded().stderr


def test_a_checkpoint_goes_on_only_in_its_own_matlab_order():
    write_matlab_73("in.mat", MATRIX[:, :3])
    given = ["--input", "in.mat", "--checkpoint", "saved", "--matlab-order"]
    start(GRID, *given, "reversed").succeeded()
    start(GRID, *given, "same").failed(2, "--matlab-order same")
