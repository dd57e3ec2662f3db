"""What each kernel of meetings.cu gives for one block, worked out on whole warps."""

import numpy as np

BLOCK = 80
THREAD = np.arange(BLOCK)
LANE, WARP = THREAD % 32, THREAD // 32


def by_warp(function, values):
    return np.array([function(values[WARP == warp]) for warp in WARP])  # noqa: SIM300


def ballot(votes):
    return by_warp(np.sum, votes.astype(np.int64) << LANE)


def segments(x):
    up = x[np.where(LANE % 8 >= 3, THREAD - 3, THREAD)]
    down = x[np.where(LANE % 16 < 14, THREAD + 2, THREAD)]
    return up + 3 * down + 5 * x[THREAD ^ 5] + 7 * x[THREAD // 4 * 4 + x % 4]


def first_warp_sums(x):
    halves = x.reshape(-1, 16).sum(axis=1)
    return np.where(WARP == 0, halves[::2].sum(), halves[THREAD // 16])


def warps_loop_apart(x):
    passes = x[WARP * 32] % 7
    for done in range(6):
        x = np.where(done < passes, x + x[THREAD ^ 1] % 5, x)
    return x


def leavers_skip_barriers(x):
    x = x[:50]
    for _ in range(3):
        x = x + np.roll(x, -37)
    return np.pad(x, (0, BLOCK - 50))


def old_votes_in_a_loop(x):
    total = np.zeros(BLOCK, np.int64)
    for done in range(4):
        is_there = (done < x % 5) & ((LANE + done) % 3 != 0)
        total = np.where(is_there, total * 3 + ballot(is_there), total)
    return total ^ ballot(x & 1)


RESULTS = {
    "segments": segments,
    "votes": lambda x: ballot(x & 1) ^ (by_warp(np.all, x > 2) + 2 * by_warp(np.any, x > 97)),
    "matches": lambda x: [x[(WARP[i] == WARP) & (x % 4 == x[i] % 4)].sum() for i in THREAD],
    "first_warp_sums": first_warp_sums,
    "warps_loop_apart": warps_loop_apart,
    "branches_meet": lambda x: np.where(LANE % 2, x[THREAD ^ 1] // 3 + 1, x[THREAD ^ 1] * 2 ^ 8),
    "leavers_skip_barriers": leavers_skip_barriers,
    "one_block_skips_a_barrier": lambda x: x if x[0] % 2 else (x * 3 ** (x % 4) % 101)[::-1],
    "barriers_count": lambda x: np.full(BLOCK, (x & 1).sum() + 100 + 400),
    "synced_warp": lambda x: np.where(WARP == 1, x[np.clip(95 - THREAD, 0, BLOCK - 1)], 0),
    "volatile_scan": lambda x: np.concatenate([x[WARP == w].cumsum() for w in range(3)]),  # noqa: SIM300
    "old_votes_in_a_loop": old_votes_in_a_loop,
    "old_shuffle": lambda x: x[np.where(THREAD < 31, THREAD + 1, THREAD)],
    "active_lanes": lambda x: ballot(x % 2) * (x % 2),
}
INPUT = np.random.default_rng(6).integers(0, 100, (5, BLOCK), np.int32)


def expected(kernel):
    return np.array([RESULTS[kernel](block.astype(np.int64)) for block in INPUT]).astype(np.int32)
