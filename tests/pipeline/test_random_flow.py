"""Random control flow as IR with phis, written as OpenCL C and run, against an interpreter."""

import random
from dataclasses import dataclass

import numpy as np

from tests.pipeline.writing import run_kernels, written

ITEMS = 16
FUEL = 60
MASK = 2**32 - 1
HEAD = """
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256"
target triple = "spir64"
declare i64 @get_global_id(i32) readnone
"""


@dataclass
class Block:
    """Reorders three registers, may update the first, and chooses by bits of the second."""

    targets: list[int]
    order: list[int]
    factor: int | None
    shift: int
    # A block with an edge that leads back spends fuel, and takes its last edge when there is none.
    spends: bool


def random_graph(seed):
    draw = random.Random(seed)
    size = draw.randint(2, 16)
    blocks = []
    for i in range(size):
        count = draw.choice([1, 2, 2, 2, 2, 4])
        if i == size - 1 or (i > 2 and draw.random() < 0.05):
            count = 0
        targets = [draw.randrange(size) for _ in range(count - 1)]
        targets += [min(i + draw.choice([1, 1, 1, 2, 3]), size - 1)] * (count > 0)
        order = draw.sample(range(3), 3) if draw.random() < 0.3 else [0, 1, 2]
        factor = draw.randrange(MASK) | 1 if draw.random() < 0.6 else None
        spends = any(target <= i for target in targets)
        blocks.append(Block(targets, order, factor, draw.randrange(28), spends))
    return blocks


def interpret(blocks, item):
    registers, fuel, at = [item * 2654435761 & MASK, (item + 7) * 40503 * 40503 & MASK, 5], FUEL, 0
    while True:
        block = blocks[at]
        a, b, c = (registers[i] for i in block.order)
        if block.factor:
            a = (a * block.factor + b) & MASK
        registers, fuel = [a, b, c], fuel - block.spends
        if not block.targets:
            return (a ^ b * 3 ^ c * 5 ^ at) & MASK
        choice = (b ^ a) >> block.shift & len(block.targets) - 1
        at = block.targets[-1 if block.spends and fuel <= 0 else choice]


def function_of(name, blocks):
    """Each register has a phi in every block with several ways in."""
    ways_in = [[] for _ in blocks]
    ways_in[0].append("entry")
    for i, block in enumerate(blocks):
        for target in block.targets:
            ways_in[target].append(i)
    reached, left = {"entry", 0}, [0]
    while left:
        new = set(blocks[left.pop()].targets) - reached
        reached |= new
        left += new
    ways_in = [[way for way in ways if way in reached] for ways in ways_in]

    def at_start(i):
        return at_end(ways_in[i][0]) if len(ways_in[i]) == 1 else [f"%r{k}.{i}" for k in range(4)]

    def at_end(i):
        if i == "entry":
            return ["%a", "%b", "5", str(FUEL)]
        block, start = blocks[i], at_start(i)
        a, b, c = (start[k] for k in block.order)
        return [f"%new{i}" if block.factor else a, b, c, f"%fuel{i}" if block.spends else start[3]]

    lines = [
        f"define i32 @{name}(i32 %item) {{\nb_entry:\n%a = mul i32 %item, 2654435761",
        f"%more = add i32 %item, 7\n%b = mul i32 %more, {40503 * 40503}\nbr label %b_0",
    ]
    for i in sorted(reached - {"entry"}):
        block, start, (a, b, c, fuel) = blocks[i], at_start(i), at_end(i)
        lines.append(f"b_{i}:")
        for k in range(4 if len(ways_in[i]) > 1 else 0):
            sources = ", ".join(f"[{at_end(way)[k]}, %b_{way}]" for way in ways_in[i])
            lines.append(f"{start[k]} = phi i32 {sources}")
        if block.factor:
            lines.append(f"%m{i} = mul i32 {start[block.order[0]]}, {block.factor}")
            lines.append(f"{a} = add i32 %m{i}, {b}")
        lines += ending_of(i, block, (a, b, c, fuel), start[3])
    return "\n".join([*lines, "}"])


def ending_of(i, block, registers, old_fuel):
    a, b, c, fuel = registers
    labels, last = [f"label %b_{target}" for target in block.targets], len(block.targets) - 1
    if not labels:
        return [
            f"%x{i} = mul i32 {b}, 3\n%y{i} = mul i32 {c}, 5\n%z{i} = xor i32 %x{i}, %y{i}",
            f"%w{i} = xor i32 %z{i}, {a}\n%v{i} = xor i32 %w{i}, {i}\nret i32 %v{i}",
        ]
    if last == 0:
        return [f"br {labels[0]}"]
    choice = f"%c{i}"
    lines = [
        f"%x{i} = xor i32 {a}, {b}\n%s{i} = lshr i32 %x{i}, {block.shift}",
        f"{choice} = and i32 %s{i}, {last}",
    ]
    if block.spends:
        choice = f"%d{i}"
        lines.append(f"{fuel} = sub i32 {old_fuel}, 1\n%dry{i} = icmp sle i32 {fuel}, 0")
        lines.append(f"{choice} = select i1 %dry{i}, i32 {last}, i32 %c{i}")
    if last == 1:
        return [*lines, f"%t{i} = icmp eq i32 {choice}, 0\nbr i1 %t{i}, {labels[0]}, {labels[1]}"]
    cases = " ".join(f"i32 {k}, {label}" for k, label in enumerate(labels[:-1]))
    return [*lines, f"switch i32 {choice}, {labels[-1]} [{cases}]"]


def test_random_graphs_compute_what_an_interpreter_does():
    graphs = [random_graph(seed) for seed in range(300)]
    functions = [function_of(f"graph{i}", graph) for i, graph in enumerate(graphs)]
    calls = [
        f"%r{i} = call i32 @graph{i}(i32 %item)\n"
        f"%p{i} = getelementptr i32, ptr addrspace(1) %mine, i64 {i * ITEMS}\n"
        f"store i32 %r{i}, ptr addrspace(1) %p{i}"
        for i in range(len(graphs))
    ]
    kernel = [
        "define spir_kernel void @every_graph(ptr addrspace(1) %out) {",
        "%id = call i64 @get_global_id(i32 0)\n%item = trunc i64 %id to i32",
        "%mine = getelementptr i32, ptr addrspace(1) %out, i64 %id",
    ]
    program = written("flow.ll", "\n".join([HEAD, *functions, *kernel, *calls, "ret void\n}"]))
    assert program.count("uint entry;") > 50, "few of the graphs are irreducible"

    results = np.zeros((len(graphs), ITEMS), np.uint32)
    # The driver takes most of a minute to optimise them.
    [[results]], _ = run_kernels(program, [("every_graph", ITEMS, 1, [results])], "-cl-opt-disable")

    expected = [[interpret(graph, item) for item in range(ITEMS)] for graph in graphs]
    np.testing.assert_array_equal(results, expected)
