"""The camera's speed from the flow of the ground."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streettrees.survey.inputs.streams import CameraSettings, open_streams
from streettrees.survey.sync.ground import ground_speed

AHEAD = np.array([1.0, 0, 0])


def rays(rng):
    """Of a camera that looks ahead: probes × corners."""
    ray = np.dstack([np.ones((16, 120)), *rng.uniform(-0.6, 0.6, (2, 16, 120))])
    return ray / np.linalg.norm(ray, axis=-1, keepdims=True)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.floats(1, 20), st.floats(-0.1, 0.1))
def test_the_ground_scales_and_corrects_a_rough_speed(seed, heights_a_second, roll):
    rng = np.random.default_rng(seed)
    ray, speed = rays(rng), heights_a_second * rng.lognormal(0, 0.2, 16)
    dip = -ray @ [0, np.sin(roll), np.cos(roll)]
    things = np.where(rng.random(dip.shape) < 0.3, rng.uniform(0, 0.5, dip.shape), 0)
    parallax = speed[:, None] * np.maximum(dip, things).clip(0.01)
    rough = speed / heights_a_second * rng.lognormal(0, 0.08, 16)
    assert ground_speed(ray, parallax, AHEAD, rough).speed == pytest.approx(speed, rel=0.04)


def test_without_a_plane_there_is_no_speed():
    rng = np.random.default_rng(0)
    assert ground_speed(rays(rng), rng.lognormal(0, 1, (16, 120)), AHEAD, np.ones(16)) is None


def test_a_real_cars_speed_is_found_from_its_cameras_height(data):
    """It drives 60 m in 5 s, with its camera 1.65 m high."""
    video = data / "drives" / "kitti-saplings.mp4"
    (stream,), _ = open_streams([video], None, CameraSettings(field_of_view=82))
    assert 1.65 * np.median(stream.motion.speed) == pytest.approx(12, rel=0.1)
