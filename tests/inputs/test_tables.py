"""Text tables, as programs, spreadsheets and people write them."""

from pathlib import Path

import numpy as np
import pytest

from harness import assert_same_bits, read_datasets
from tests.inputs.loading import GRID, LISTS, VECTOR, as_list, grid, listed, refused, result, start

TABLE = [[1.5, 2000.25, -3], [4, 0.125, 1234567]]

# Each is loaded by one job, as a dataset of its own.
FORMS = [
    "1.5,2000.25,-3\n4,0.125,1234567\n",
    "\ufeffx,y,z\r\n1.5, 2000.25, -3\r\n\r\n4, 0.125, 1234567",
    "x\ty\tz\r1.5\t2000.25\t-3\r4\t0.125\t1234567\r\t\t\r",
    "Run 7 of 9\n  1.5D+00   2.00025e3\t-3. # first\n% a remark\n +4 .125 1234567\n",
    "Report,,\n,,\nx,y,z\n-,m,1/s\n1.5,2000.25,-3,\n4,0.125,1234567,\n,,\n",
    "Exported:;2017-12-11;\nx;y;z\n1,5;2.000,25;\u22123\n4;0,125;1.234.567\n",
    "sep=|\n1,5|2\u00a0000,25|-3\n4|0,125|1\u202f234\u202f567\n",
    '"x","y","z"\n"1.5","2,000.25","-3"\n"4","0.125","1,234,567"\n',
    '"","town","x","y","z"\n"1","Rome, Italy",1.5,2000.25,-3\n"2",Oslo,4,0.125,1234567\n',
    ",0,1,2\n0,1.5,2000.25,-3\n1,4,0.125,1234567\n",
    "```csv\nx,y,z,note\n1.5,2000.25,-3,checked\n4,0.125,1234567\n```\n",
    "1,5 2000,25 -3\n4 0,125 1234567\n",
    "1.5,\t2000.25,\t-3\n4,\t0.125,\t1234567\n",
    '"x" "y" "z"\n"1" 1.5 2000.25 -3\n"2" 4 0.125 1234567\n',
    "x\ty\tz\n1\t1.5\t2000.25\t-3\n2\t4\t0.125\t1234567\n",
    "x y z\n--- --- ---\n1.5 2000.25 -3\n4 0.125 1234567\n",
    "flat,x,y,z\n,m,m,s\nApt # 4,1.5,2000.25,-3\n# gone,7,8,9\nApt # 5,4,0.125,1234567\n",
]


def test_a_table_has_the_same_numbers_however_it_is_written():
    spec = 'param int n  buffer double a[2, 3]  run { for i in 0..<n { load a as "{i}" append a } }'
    options = ["--set", f"n={len(FORMS)}"]
    for i, text in enumerate(FORMS):
        Path(f"{i}.txt").write_bytes(text.encode())
        options += ["--input", f"{i}={i}.txt"]
    assert result(spec, *options).tolist() == [TABLE] * len(FORMS)


@pytest.mark.parametrize(("shape", "line_end"), [((9000, 7), "\r\n"), ((3, 30000), "\n")])
def test_ranks_find_their_blocks_in_a_table_of_many_pieces(shape, line_end):
    values = np.random.default_rng(2).normal(size=shape)
    np.savetxt("a.txt", values, newline=line_end, header="a title")
    assert_same_bits(grid("--input", "a=a.txt", ranks=4), values.astype("f4"))


@pytest.mark.parametrize(
    "text", ["when,b, A \n2020-01-01,n/a,1\n2020-01-02,what,2.5\n", "# b a\n7 1\n8 2.5\n"]
)
def test_a_column_loads_by_its_name_whatever_the_others_hold(text):
    Path("t.csv").write_text(text)
    assert result(VECTOR, "--input", "t.csv").tolist() == [1, 2.5]


def test_rows_load_into_structs_and_integers_keep_all_their_bits():
    Path("t.csv").write_text("id,note,X\n9007199254740993,a,0.5\n12.0,b,1e-400\n")
    assert listed("point", "t.csv").tolist() == [(0.5, 2**53 + 1), (0, 12)]


def test_missing_values_are_nan_in_reals_and_errors_in_integers():
    Path("t.csv").write_text("x,y\n1,\nNA,-Inf\n#N/A,TRUE\n")
    expected = [[1, np.nan], [np.nan, -np.inf], [np.nan, 1]]
    np.testing.assert_array_equal(listed("float2", "t.csv"), expected)
    Path("t.csv").write_text("1\nNA\n")
    start(LISTS, *as_list("long", "t.csv")).failed(2, "'NA' on line 2", "not a whole number")


@pytest.mark.parametrize("lacking", ["NA,NA", ",", "null,"])
def test_first_rows_with_a_label_and_no_number_are_rows(lacking):
    Path("t.csv").write_text(f"site,x,y\nA,{lacking}\nB,{lacking}\nC,1,2\n")
    np.testing.assert_array_equal(listed("float2", "t.csv"), [[np.nan] * 2] * 2 + [[1, 2]])


def test_a_slice_of_a_table_takes_rows_and_columns():
    Path("t.csv").write_text("1,2,3\n4,5,6\n7,8,9\n")
    start('buffer int a[2]  run { load a as "t"[2..0 by -2, 1]  store a }', "--input", "t=t.csv")
    assert read_datasets("job.h5")["a"].tolist() == [8, 2]


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("", "it is empty"),
        ("x,y\n", "no row of numbers"),
        ("about 1.5,2\n3,4\n", "'about 1.5' on line 1, in column 1"),
        ("about 1.5 2\n3 4\n", "'about' on line 1"),
        ("x,y\n#DIV/0!,2\n3,4\n", "'#DIV/0!' on line 2"),
        ("(3)\n4\n", "'(3)' on line 1"),
        ("x,y\n1,5%\n2,6%\n", "'5%' on line 2"),
        ("x,y\n1,2\nthe end,2\n", "'the end' on line 3"),
        ("town,y\nRome,2\nOslo,3\nTotal:,5\n", "line 4 seems to sum up"),
        ("x,y\n\x1b[1m1,2\n", "line 2 has the control character 0x1b"),
        ("town,2020\nRome,1\n", "'town' on line 1"),
        ("1,2,3\n4,5\n", "line 2 into 2 cells, and line 1 into 3"),
        ("x,y\n1,2\n1,000,3\n", "rows differ in length"),
        ("1,2\n,\n3,4\n", "line 2 has only empty cells"),
        ("1.234;5\n6;7\n", "'1.234' on line 1 may be"),
        ('"1,234",5\n6,7\n', "'1,234' on line 1 may be"),
        ("x,y\n,\n1,2\n", "line 2 has only empty cells"),
        (",\n1,2\n", "line 1 has only empty cells"),
        ("town,y\nRome,pending\nOslo,3\n", "'pending' on line 2"),
        ("x y\n. .\n1 2\n", "'.' on line 2"),
        ("part,y\n#2 pump,2\nvalve,3\n", "line 2 may be a comment"),
        ("town,y\nRome,2\nTotal,2\nSource: a census,\n", "line 3 seems to sum up"),
        ("1.5;2,5\n", "decimal point"),
        ("x\n1,5\n2,5\n", "may be one number or two"),
    ],
)
def test_a_table_that_could_be_misread_is_refused_with_the_place(text, phrase):
    Path("t.csv").write_text(text)
    refused(GRID, ["--input", "a=t.csv"], phrase)


@pytest.mark.parametrize(
    ("text", "phrase"), [("a,b,a\n1,2,3\n", "'a' twice"), ("1,2\n", "give --input a=t.csv")]
)
def test_a_column_that_has_no_name_of_its_own_is_refused(text, phrase):
    Path("t.csv").write_text(text)
    refused(VECTOR, ["--input", "t.csv"], phrase)
