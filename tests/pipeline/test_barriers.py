"""Barriers after a round trip, against the same steps taken by a whole group at once."""

import numpy as np

from tests.pipeline.writing import HERE, run_kernels, written

MASK = 2**32 - 1


def exchanged(xs):
    return [(x * 3 + xs[(i + 3) % 8]) & MASK for i, x in enumerate(xs)]


def in_loops(xs, n, group):
    for a in range(n):
        for b in range(3):
            xs = exchanged([x + b & MASK if x & 4 else x for x in xs])
            if a + b == 4:
                return xs
            if a == 1:
                break
        else:
            xs = exchanged([x + 1 & MASK for x in xs])
    return [x ^ 85 for x in xs]


def under_uniform_conditions(xs, n, group):
    if group == 1:
        return exchanged([x + 7 for x in xs]) if n > 4 else [x + 16 for x in xs]
    return exchanged(xs) if group == 0 else xs


def after_divergent_exits(xs, n, group):
    def alone(x):
        for _ in range(4):
            for _ in range(4):
                x = x * 5 + 1 & MASK
                if x % 11 == 0 or x % 13 == 0:
                    return x + 10 if x % 11 == 0 else x
                if x % 3 == 0:
                    break
        return x + 110

    for _ in range(n):
        xs = exchanged([alone(x) & MASK for x in xs])
    return xs


def after_a_divergent_tangle(xs, n, group):
    def alone(x):
        skips = x & 1
        while True:
            if not skips:
                x = x // 2 + 1
                if x % 5 == 0 or x < 9:
                    return x
            x, skips = x - x // 4, False
            if x % 7 == 0:
                return x

    for _ in range(n):
        xs = exchanged([alone(x) for x in xs])
    return xs


def in_a_uniform_tangle(xs, n, group):
    for turn in range(n):
        if turn > 0 or group % 2 == 0:
            xs = exchanged([x + i & MASK for i, x in enumerate(xs)])
        xs = exchanged([x ^ x >> 3 for x in xs])
    return xs


def test_work_items_still_meet_at_every_barrier():
    models = [
        in_loops,
        under_uniform_conditions,
        after_divergent_exits,
        after_a_divergent_tangle,
        in_a_uniform_tangle,
    ]
    cases = [(model, n) for model in models for n in (2, 5)]
    data = np.random.default_rng(1).integers(2**31, size=(4, 8), dtype=np.uint32)
    program = written("barriers.cl", (HERE / "barriers.cl").read_text())

    launches = [(model.__name__, 32, 8, [data.copy(), np.int32(n)]) for model, n in cases]
    results, _ = run_kernels(program, launches)

    for (model, n), (result, _) in zip(cases, results, strict=True):
        expected = [model(xs, n, group) for group, xs in enumerate(data.tolist())]
        assert result.tolist() == expected, (model.__name__, n)
