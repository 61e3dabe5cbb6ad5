"""A 3 x 3 convolution of eight rows with 32 products in place of 108, by Winograd's method (Lavin and Gray, 2016).

The input and the kernel are taken as polynomials, and multiplied at a few points: eight along the rows, and four for
each pair of steps.
"""

import numpy as np
import torch
from torch import Tensor, nn

ROWS = 8
_POINTS = [0, 1, -1, 2, -2, 0.5, -0.5]
"""The eighth is infinity."""


def _values_at_points(coefficients: int) -> np.ndarray:
    return np.vstack([np.vander(_POINTS, coefficients, increasing=True), np.eye(coefficients)[-1]])


_TRANSFORMS = (
    np.linalg.inv(_values_at_points(ROWS)).T,
    _values_at_points(ROWS - 2).T,
    _values_at_points(3),
    np.array([[1, 0, 0], [0.5, 0.5, 0.5], [0.5, -0.5, 0.5], [0, 0, 1]]),
)


def suits(maps: Tensor) -> bool:
    """It would round too much in bfloat16, and a GPU's own convolution is quick."""
    return len(maps) == ROWS and maps.dtype == torch.float32 and maps.is_cpu


def convolve(layer: nn.Conv2d, maps: Tensor) -> tuple[Tensor, Tensor]:
    """The even and the odd steps of the output. Like `maps`, each has the shape (rows, steps, channels)."""
    assert layer.bias is not None
    of_rows, to_rows, of_kernel_rows, of_kernel_steps = map(maps.new_tensor, _TRANSFORMS)
    even, odd = (of_rows @ maps.flatten(1)).view(ROWS, -1, 2, maps.shape[2]).unbind(2)
    first, second, third, fourth = even[:, :-1], odd[:, :-1], even[:, 1:], odd[:, 1:]
    kernels = torch.einsum("qs,pr,oirs->qpio", of_kernel_steps, of_kernel_rows, layer.weight).contiguous()
    points = (first - third, second + third, third - second, second - fourth)
    a, b, c, d = map(torch.bmm, points, kernels, strict=True)

    def rows_of(products: Tensor) -> Tensor:
        return (to_rows @ products.flatten(1)).unflatten(1, products.shape[1:]) + layer.bias

    return rows_of(a + b + c), rows_of(b - c - d)
