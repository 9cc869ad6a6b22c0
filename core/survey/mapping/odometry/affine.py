"""Tracked corners, placed again with their patches free to grow and shear as they come nearer.

Plain Lucas-Kanade only shifts a patch, so that a corner slips off its point as the patch grows, and
that passes for a lens's distortion. The method is inverse compositional.
"""

from __future__ import annotations

import cv2
import numpy as np

RADIUS, STEPS = 5, 3  # pixels from a patch's middle to its side; and of Gauss-Newton
# The prior of a warp's two rows, for patches that show too little; squared grey levels.
STIFFNESS = np.diag(np.array([1, 300, 300] * 2, np.float32))
_OFFSETS = np.reshape(np.meshgrid(*[range(-RADIUS, RADIUS + 1)] * 2), (2, -1))  # x and y
_PATCH = np.vstack([np.ones(_OFFSETS.shape[1]), _OFFSETS]).astype(np.float32)


def refined(
    before: np.ndarray, after: np.ndarray, start: np.ndarray, end: np.ndarray
) -> np.ndarray:
    """Where the points at `start` in one grey picture are in the next, given about their `end`."""
    before, after = before.astype(np.float32), after.astype(np.float32)
    warps = np.dstack([start, np.broadcast_to(np.eye(2, dtype=np.float32), (len(start), 2, 2))])
    template = _patches(before, warps)
    slopes = (cv2.Scharr(before, -1, *axis, scale=1 / 32) for axis in ((1, 0), (0, 1)))
    jacobian = np.hstack([_patches(slope, warps)[:, None] * _PATCH for slope in slopes])
    jacobian -= jacobian.mean(axis=2, keepdims=True)  # the exposure may change
    to_change = np.linalg.inv(jacobian @ jacobian.swapaxes(1, 2) + STIFFNESS) @ jacobian
    warps[:, :, 0] = end
    for _ in range(STEPS):
        change = to_change @ (_patches(after, warps) - template)[..., None]
        warps -= warps[:, :, 1:] @ change.reshape(-1, 2, 3)
    return warps[:, :, 0]


def _patches(picture: np.ndarray, warps: np.ndarray) -> np.ndarray:
    """A row of greys for each warp, whose columns are a patch's middle and its two axes."""
    x, y = (warps @ _PATCH).swapaxes(0, 1)
    return cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
