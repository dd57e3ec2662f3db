"""Grids as sparse matrices and graphs."""

import math

import numpy as np


def squarest_shape(cells: int) -> tuple[int, int]:
    columns = next(side for side in range(math.isqrt(cells), 0, -1) if cells % side == 0)
    return cells // columns, columns


def compressed_rows(present: np.ndarray, offsets: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """Where each cell's links start, and their ends.

    `present[..., i]` says whether a cell is linked to the one `offsets[i]` after it.
    """
    links = present.reshape(-1, len(offsets))
    ends = np.arange(len(links), dtype=np.int32)[:, None] + np.array(offsets, np.int32)
    return np.append(0, np.cumsum(links.sum(axis=1))).astype(np.int32), ends[links]
