"""Gets kernels' rewritten PTX, assembles it, and runs it on the CPU through `dcl translate`."""

import json
import re
from pathlib import Path

import numpy as np
import pyopencl as cl

import one_device
from harness import ENVIRONMENT, execute
from mpi_settings import BUILD
from tests.cuda.either_compiler import NVCC
from tests.cuda.translated import translate_ptx

WRITER = BUILD / "tests" / "compiler" / "write_ptx"
SPAN, MAP = 1, 2
FOR_PARTS: dict[str, object] = {}
# With elements of 4 and of 12 bytes, for pointers enough.
EVERY_FORM = [
    FOR_PARTS,
    {"folded": 255},
    {"folded": 255, "is_wide": True, "guards": [[n, 4 + n % 2 * 8, MAP, SPAN] for n in range(8)]},
]
# What the pointers that are passed lie before their buffers by.
PADDING = 384


def rewritten(file, kernels, compiler, options="", variables=(), forms=(FOR_PARTS,)):
    """By name, what tests/compiler/write_ptx.cpp prints."""
    request = {
        "file": str(file),
        "options": options,
        "kernels": list(kernels),
        "variables": list(variables),
        "forms": list(forms),
        "cache": ENVIRONMENT["XDG_CACHE_HOME"] + "/rewritten",
    }
    return json.loads(execute([WRITER, json.dumps(request)], env=compiler).succeeded().stdout)


def assemble(text, architecture="sm_90"):
    Path("assembled.ptx").write_text(text)
    assembler = Path(str(NVCC)).resolve().with_name("ptxas")
    execute([assembler, f"-arch={architecture}", "-O0", "assembled.ptx"]).succeeded()


def launch_description(first_group, groups, local):
    """The 128 bytes that `source_description` lays out."""
    first_group, groups, local = (np.array(v, np.uint64) for v in (first_group, groups, local))
    triples = [first_group * local, first_group, groups * local, groups]
    return np.concatenate([*triples, np.zeros(4, np.uint64)]).tobytes()


def run_ptx(text, arguments, groups, local, shared=0):
    """Sets the entry's parameters in order, as a driver would. Arrays are changed in place."""
    head, lines, body = re.split(r"(?s)(?<=\(\n)(\t\.param .*?)(?=\n\))", text[text.index(".entry") :], maxsplit=1)
    declarations = lines.replace(".ptr .shared .align 16 ", "").split(",\n")
    declarations = [
        line.replace(".u64", ".u64 .ptr").replace(".b64", ".b64 .ptr")
        if isinstance(value, np.ndarray)
        else line
        for line, value in zip(declarations, arguments, strict=True)
    ]
    text = text[: text.index(".entry")] + head + ",\n".join(declarations) + body
    translation = translate_ptx(text).succeeded().stdout
    name = re.findall(r"// kernel (\w+)", translation)[0]
    if "shared memory" in translation[: translation.index("\n\n")]:
        arguments = [*arguments, cl.LocalMemory(shared)]
    items = [count * size for count, size in zip(groups, local, strict=True)]
    one_device.launch(translation, name, arguments, items, local)


def run_in_parts(kernel, arguments, groups, local, shared=0):
    """Cuts the last dimension that has several groups in two, and shifts every global pointer."""
    groups, local = ([*sizes, 1, 1][:3] for sizes in (groups, local))
    passed, shifts = [], []
    for parameter, value in zip(kernel["parameters"], arguments, strict=True):
        if parameter["passed"] == "global":
            value = np.concatenate([np.zeros(PADDING, np.uint8), value.ravel().view(np.uint8)])
            shifts.append(np.int64(-PADDING // parameter["shift_unit"]))
        passed.append(value)
    cut = max(d for d in range(3) if groups[d] > 1)
    for begin, end in ((groups[cut] // 2, groups[cut]), (0, groups[cut] // 2)):
        first, own = [0, 0, 0], list(groups)
        first[cut], own[cut] = begin, end - begin
        hidden = [*shifts, launch_description(first, groups, local)]
        run_ptx(kernel["forms"][0], [*passed, *hidden], own, local, shared)
    for parameter, value, padded in zip(kernel["parameters"], arguments, passed, strict=True):
        if parameter["passed"] == "global":
            assert not padded[:PADDING].any()
            value[...] = padded[PADDING:].view(value.dtype).reshape(value.shape)
