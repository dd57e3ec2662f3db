"""The work of examples/run: makes the input, runs the job and draws its result."""

import argparse
import os
import subprocess
import sys
from collections import ChainMap
from contextlib import ExitStack
from pathlib import Path

import h5py
from matplotlib.figure import Figure

from examples.support import catalogue


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="examples/run",
        description="Runs an example, and leaves its result and a picture in results/NAME/.",
        epilog="Other options go to the job.",
        allow_abbrev=False,
    )
    parser.add_argument("name", choices=catalogue.names() + catalogue.cuda_names())
    parser.add_argument("-n", dest="ranks", default="4", help="the number of ranks (default: 4)")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument(
        "--input", action="append", metavar="FILE.h5", help="in place of the example's own"
    )
    parser.add_argument("--output", type=Path, metavar="FILE.h5")
    return parser


def input_parameters(example: catalogue.Example, settings: list[str]) -> catalogue.Parameters:
    parameters = dict(example.INPUT_PARAMETERS)
    for name, _, value in (setting.partition("=") for setting in settings):
        if name in parameters:
            parameters[name] = type(parameters[name])(value)
            if isinstance(parameters[name], int) and parameters[name] < 1:
                raise ValueError(f"{name} must be at least 1")
    return parameters


def draw(example: catalogue.Example, inputs: list[str], output: Path) -> Path:
    figure = Figure(figsize=(11, 4.8), layout="constrained")
    with ExitStack() as files:
        given = ChainMap(*(files.enter_context(h5py.File(path)) for path in inputs))
        example.draw(figure, given, files.enter_context(h5py.File(output)))
    picture = output.with_suffix(".png")
    figure.savefig(picture, dpi=110)
    return picture


def main() -> int:
    """The first argument is the dcl command, and the rest are the user's."""
    parser = make_parser()
    options, job_options = parser.parse_known_args(sys.argv[2:])
    example = catalogue.load(options.name)
    results = Path(os.path.relpath(catalogue.FOLDER.parent / "results" / options.name))
    results.mkdir(parents=True, exist_ok=True)
    output = options.output or results / f"{options.name}.h5"

    inputs = options.input or [str(results / "input.h5")]
    if not options.input:
        try:
            catalogue.write_input(example, input_parameters(example, options.set), Path(inputs[0]))
        except (ValueError, MemoryError) as error:
            parser.error(f"cannot make the input: {error}")

    spec = os.path.relpath(catalogue.spec_of(options.name))
    command = [sys.argv[1], "run", spec, "-n", options.ranks, "--output", str(output)]
    command += [word for path in inputs for word in ("--input", path)]
    command += [word for setting in options.set for word in ("--set", setting)]
    code = subprocess.call(command + job_options)
    if code == 0:
        print(f"Result:  {output}\nPicture: {draw(example, inputs, output)}")
    return code


if __name__ == "__main__":
    sys.exit(main())
