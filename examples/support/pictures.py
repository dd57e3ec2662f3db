"""Drawing that the examples share."""

import math

import numpy as np

from examples.support.catalogue import Axes

MOST_PIXELS = 1024


def show_grid(axes: Axes, grid: np.ndarray, title: str, **style: object) -> None:
    """Draws a 2-D array with a colour bar. Of a large one, it reads only a sample."""
    rows, columns = grid.shape
    stride = math.ceil(max(rows, columns) / MOST_PIXELS)
    image = axes.imshow(grid[::stride, ::stride], extent=(0, columns, rows, 0), **style)
    axes.set_title(title)
    axes.figure.colorbar(image, ax=axes, shrink=0.8)
