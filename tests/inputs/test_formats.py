"""Each binary format, as its own library writes it."""

import gzip
import zipfile
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest
import scipy.io
import scipy.sparse

from harness import assert_same_bits, build_text, execute, shared_library, sweep, write_datasets
from tests.inputs.loading import (
    GRID,
    LISTS,
    MATRIX,
    VECTOR,
    as_list,
    grid,
    listed,
    refused,
    result,
    start,
    write_matlab_73,
    write_with_attributes,
)

VALUES = np.random.default_rng(5).normal(size=(37, 22)).astype("f4")


def netcdf(form, records=False):
    def write(path, values):
        with netCDF4.Dataset(path, "w", format=form) as file:
            file.createDimension("y", None if records else values.shape[0])
            file.createDimension("x", values.shape[1])
            file.title = "odd"
            file.createVariable("flag", "i1", ("y",))[:] = np.ones(len(values))
            file.createVariable("a", values.dtype, ("y", "x"))[:] = values

    return write


def through_file(save):
    def write(path, values):
        with open(path, "wb") as file:
            save(file, values)

    return write


def matlab(**options):
    return lambda path, a: scipy.io.savemat(path, {"b": 1, "a": a}, appendmat=False, **options)


def lzf(path, values):
    with h5py.File(path, "w") as file:
        options = {"compression": "lzf", "shuffle": True, "fletcher32": True}
        file.create_dataset("a", data=values, chunks=(16, 16), **options)


WRITERS = {
    "CDF-1": netcdf("NETCDF3_CLASSIC"),
    "CDF-2 records": netcdf("NETCDF3_64BIT_OFFSET", records=True),
    "CDF-5 records": netcdf("NETCDF3_64BIT_DATA", records=True),
    "MAT 4": matlab(format="4"),
    "MAT 6": matlab(),
    "MAT 7": matlab(do_compression=True),
    "MAT 7.3": write_matlab_73,
    "Fortran npy": through_file(lambda file, a: np.save(file, np.asfortranarray(a, ">f8"))),
    "npz": through_file(lambda file, a: np.savez(file, b=1, a=a)),
    "Fortran npz": through_file(lambda file, a: np.savez(file, a=np.asfortranarray(a))),
    "compressed npz": through_file(lambda file, a: np.savez_compressed(file, b=1, a=a)),
    "lzf": lzf,
}
SAME = ["--matlab-order", "same"]


def write_as(form, values):
    """Only the oldest MAT-files are known by their name."""
    path = Path("in.mat" if form == "MAT 4" else "in.data")
    WRITERS[form](str(path), values)
    return path


@pytest.mark.parametrize("form", WRITERS)
def test_a_format_loads_on_ranks_that_each_read_a_block(form):
    values = np.round(VALUES)
    path = write_as(form, values)
    assert_same_bits(grid("--input", f"a={path}", *SAME, ranks=4), values)


@pytest.mark.parametrize(
    "form", sweep(["Fortran npy"], [form for form in WRITERS if form != "Fortran npy"])
)
def test_an_input_of_several_portions_and_bands_loads(form):
    values = np.arange(2300 * 2100, dtype="f4").reshape(2300, 2100)
    path = write_as(form, values)
    assert_same_bits(grid("--input", f"a={path}", *SAME, ranks=2), values)


@pytest.mark.parametrize("form", WRITERS)
def test_a_file_that_is_cut_short_is_refused(form):
    path = write_as(form, VALUES)
    path.write_bytes(path.read_bytes()[:-5])
    outcome = start(GRID, "--input", f"a={path}", *SAME).failed(2)
    assert "cut short" in outcome.stderr or "truncated" in outcome.stderr


@pytest.mark.parametrize("form", ["MAT 7", "npz", "compressed npz"])
def test_a_changed_bit_is_found_by_the_checksum(form):
    # Random bytes are stored as they are, so that the damage still inflates.
    path = write_as(form, np.random.default_rng(1).integers(256, size=(300, 200), dtype="u1"))
    contents = bytearray(path.read_bytes())
    contents[len(contents) // 2] ^= 1
    path.write_bytes(contents)
    start(GRID, "--input", path, *SAME).failed(2, "damaged")


def test_a_plugin_of_the_system_decodes_a_dataset():
    bzip2 = 307
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("a", data=np.round(VALUES), compression=bzip2)
        assert file["a"].id.get_storage_size() < VALUES.nbytes
    assert_same_bits(grid("--input", "in.h5"), np.round(VALUES))


def test_a_filter_with_no_plugin_is_named():
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("a", data=VALUES, compression=300, allow_unknown_filter=True)
    refused(GRID, ["--input", "in.h5"], "filter 300", "HDF5_PLUGIN_PATH")


def test_a_library_that_cannot_be_loaded_is_named():
    hiding = shared_library(Path(__file__).with_name("no_libzip.c"))
    options = ["--input", write_as("npz", VALUES)]
    refused(GRID, options, "needs the library libzip", env={"LD_PRELOAD": hiding})


COMPLEX = np.array([1 + 2j, -3.5 + 0.25j, 7j])


@pytest.mark.parametrize(
    "write",
    [
        through_file(lambda file, a: np.save(file, a.astype(">c16"))),
        lambda path, a: write_datasets(path, a=a.astype("c8")),
        lambda path, a: write_datasets(
            path, a=np.array([(z.imag, z.real) for z in a], [("imag", "f8"), ("real", "f8")])
        ),
        lambda path, a: scipy.io.savemat(path, {"a": a}, appendmat=False),
        lambda path, a: scipy.io.savemat(path, {"a": a}, appendmat=False, do_compression=True),
    ],
)
def test_complex_numbers_load_into_two_lanes_and_nothing_else(write):
    write("in", COMPLEX)
    assert_same_bits(listed("float2", "in"), np.float32([[1, 2], [-3.5, 0.25], [0, 7]]))
    refused(VECTOR, ["--input", "a=in"], "complex numbers", "float2")


def test_a_structured_array_loads_into_structs_by_its_names():
    fields = np.dtype([("label", "U3"), ("id", ">i2"), ("v", "f4", 2), ("x", "f8")], align=True)
    np.save("in.npy", np.array([("a", 7, (0, 0), 0.5), ("b", -8, (0, 0), 1.5)], fields))
    assert listed("point", "in.npy").tolist() == [(0.5, 7), (1.5, -8)]


@pytest.mark.parametrize("compressed", [False, True])
def test_a_field_of_a_matlab_struct_is_a_dataset(compressed):
    scipy.io.savemat("in.mat", {"s": {"t": {"u": np.int16([3, 4])}}}, do_compression=compressed)
    assert listed("long", "in.mat").tolist() == [3, 4]


@pytest.mark.parametrize(
    ("element", "value", "phrase"), [("float", 2e41, "2.0e+41"), ("half", 70000, "70000")]
)
def test_a_number_beyond_a_real_type_is_an_error_with_its_index(element, value, phrase):
    np.save("in.npy", np.array([1, value]))
    start(LISTS, *as_list(element, "in.npy")).failed(2, "at [1]", phrase, f"fit in type {element}")


def test_infinities_and_numbers_that_round_to_a_float_load():
    values = np.array([-np.inf, 1e-50, np.finfo("f4").max * (1 + 1e-9)])
    np.save("in.npy", values)
    assert_same_bits(listed("float", "in.npy"), values.astype("f4"))


SCALED = {"scale_factor": 0.5, "add_offset": 10.0}
PACKINGS = {
    "unsigned": ([100, -25536, -1], {"_Unsigned": "true", "_FillValue": np.int16(-1)}),
    "fill": ([1, -32768, -32767], {"_FillValue": np.int16(-32768)}),
    "missing": ([1, -32767, 8, 9], {"missing_value": np.array([8, 9], "i2")}),
    "valid range": ([-1, 0, 5, 6], {"valid_range": np.array([0, 5], "i2")}),
}


@pytest.mark.parametrize("form", ["NETCDF3_CLASSIC", "NETCDF4"])
@pytest.mark.parametrize("packing", PACKINGS)
def test_packed_values_are_those_of_netcdf4_with_nan_where_it_masks(form, packing):
    stored, attributes = PACKINGS[packing]
    others = {name: value for name, value in attributes.items() if name != "_FillValue"}
    with netCDF4.Dataset("in.nc", "w", format=form) as file:
        file.createDimension("x", len(stored))
        variable = file.createVariable("a", "i2", "x", fill_value=attributes.get("_FillValue"))
        variable[:] = stored
        variable.setncatts(others | SCALED)
    with netCDF4.Dataset("in.nc") as file:
        expected = file["a"][:].filled(np.nan)
    assert np.isnan(expected).any()
    np.testing.assert_array_equal(listed("double", "in.nc"), expected)


def test_integers_get_stored_values_and_plain_reals_keep_their_marker():
    write_with_attributes("in.h5", np.int16([1, -25536]), _Unsigned="true", **SCALED)
    assert listed("ushort", "in.h5").tolist() == [1, 40000]
    write_with_attributes("in.h5", np.float32([1, -999]), _FillValue=np.float32(-999))
    assert listed("float", "in.h5").tolist() == [1, -999]


def test_a_netcdf_variable_may_have_the_name_of_another_dimension():
    with netCDF4.Dataset("in.nc", "w") as file:
        file.createDimension("a", 2)
        file.createDimension("x", 3)
        file.createVariable("a", "f4", "x")[:] = [4, 5, 6]
    assert result(VECTOR, "--input", "in.nc").tolist() == [4, 5, 6]


def write_dimension(form):
    with netCDF4.Dataset("in", "w", format=form) as file:
        file.createDimension("a", 4)
        for name in "uv":
            file.createVariable(name, "f4", "a")


def write_workbook():
    with zipfile.ZipFile("in", "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")


def save_mat(value):
    return lambda: scipy.io.savemat("in", {"a": value}, appendmat=False)


def save_npy(values):
    return lambda: through_file(np.save)("in", values)


@pytest.mark.parametrize(
    ("write", "phrase"),
    [
        (lambda: write_dimension("NETCDF4"), "netCDF dimension"),
        (lambda: write_dimension("NETCDF3_CLASSIC"), "netCDF dimension"),
        (lambda: write_with_attributes("in", np.zeros(2, "u8"), MATLAB_empty=1), "empty MATLAB"),
        (lambda: write_datasets("in", a=h5py.Empty("f4")), "placeholder"),
        (lambda: write_datasets("in", **{"a/u": [1], "a/v": [1]}), "it is a group"),
        (lambda: write_datasets("in", u=[1], v=[1]), "The datasets are: u, v."),
        (save_mat(np.zeros((0, 0))), "empty MATLAB"),
        (save_mat(scipy.sparse.eye(3, format="csc")), "sparse matrix"),
        (save_mat("words"), "holds text"),
        (save_mat(np.array([1, "a"], object)), "cell array"),
        (save_mat({"u": 1, "v": 2}), 'Load a field, such as "a/u"'),
        (save_npy(np.array([{}])), "pickled"),
        (save_npy(np.array(["ab"])), "but text"),
        (save_npy(np.zeros((2, 3))), "2 dimensions for 1"),
        (write_workbook, "save the sheet as CSV"),
        (lambda: Path("in").write_bytes(gzip.compress(b"1\n2\n")), "gzip"),
        (lambda: Path("in").write_text("1\n2\n", "utf-16"), "UTF-16"),
    ],
)
def test_what_is_no_array_of_numbers_is_refused_with_the_cause(write, phrase):
    write()
    refused(VECTOR, ["--input", "a=in"], phrase)


def test_the_size_of_a_file_in_no_format_sets_no_parameter_unless_it_is_called_raw():
    values = MATRIX.astype("f4").ravel()
    values.tofile("a.bin")
    given = ["--input", "a=a.bin"]
    refused(VECTOR, given, "no known format", "--raw a", "--set n=")
    assert_same_bits(result(VECTOR, *given, "--set", "n=12"), values)
    assert_same_bits(result(VECTOR, *given, "--raw", "a"), values)


def test_pixels_that_are_all_printable_are_not_taken_for_text():
    pixels = np.random.default_rng(4).integers(32, 127, size=5000, dtype="u1")
    pixels.tofile("a.bin")
    assert_same_bits(listed("uchar", "a.bin", "--set", "n_uchar=5000"), pixels)


def test_text_is_raw_only_when_the_user_says_so():
    Path("a.txt").write_text("1\n2\n3\n4\n")
    refused(VECTOR, ["--input", "a=a.txt", "--set", "n=2"], "has shape [4, 1]")
    Path("row.txt").write_text("1 2 3 45")
    refused(VECTOR, ["--input", "a=row.txt", "--set", "n=2"], "has shape [1, 4]")
    assert listed("uchar", "a.txt", "--raw", "uchars").tobytes() == b"1\n2\n3\n4\n"


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        (["--input", "/a=a.npy"], "the name 'a' twice"),
        (["--raw", "b"], "there is no --input b=FILE"),
        (["--matlab-order", "rows"], "same and reversed"),
        (["--input", "a.npy"], "--input NAME=a.npy"),
    ],
)
def test_options_that_cannot_be_right_are_refused(options, phrase):
    np.save("a.npy", [1.0])
    refused(VECTOR, ["--input", "a=a.npy", *options], phrase)


def test_an_array_in_a_struct_must_have_the_shape_of_its_field():
    spec = 'source "job.cl"  buffer cell a[1]  run { load a  store a }'
    program = build_text(spec, "typedef struct { short s[2][3]; } cell;")
    for shape, code in [((2, 3), 0), ((6,), 0), ((3, 2), 2)]:
        np.save("in.npy", np.zeros(1, [("s", "i2", shape)]))
        assert execute([program, "--input", "a=in.npy", "--check"]).code == code
