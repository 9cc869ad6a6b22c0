import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulation.render import camera_axes
from streettrees.cameras.camera import AROUND, Camera
from streettrees.cameras.lenses import LENSES, PANORAMA, Lens
from streettrees.cameras.model import CameraModel

ANGLE, SHARE = st.floats(-0.3, 0.3), st.floats(0.01, 0.99)


@pytest.mark.parametrize("lens", LENSES.values(), ids=LENSES)
def test_the_edges_of_the_picture_span_the_field_of_view(lens):
    model = CameraModel.nominal(Camera("left", lens), (1920, 1080))
    azimuth, rise = model.directions(np.array([0, 960, 1920]), 540)
    half = lens.field_of_view / 2
    assert np.degrees(azimuth) == pytest.approx([90 + half, 90, 90 - half], abs=0.2)
    assert rise == pytest.approx(0)
    assert model.field_of_view == pytest.approx(lens.field_of_view, abs=0.4)


def test_an_upright_phone_has_its_field_of_view_from_top_to_bottom():
    model = CameraModel.nominal(Camera("forward", Lens(90)), (1080, 1920))
    assert model.directions(540, 0) == pytest.approx((0, 1))


def test_directions_undo_the_renderers_projection():
    model = CameraModel((1000, 600), focal=1.2, yaw=-1.4, pitch=0.2, roll=-0.1)
    right, down, depth = camera_axes(model) @ [3, -4, 1]
    x, y = 500 + 600 * right / depth, 300 + 600 * down / depth
    assert model.directions(x, y) == pytest.approx((np.arctan2(-4, 3), 0.2))


def test_a_panorama_has_a_degree_for_each_column_and_row():
    model = CameraModel.nominal(Camera(AROUND, PANORAMA), (360, 180))
    assert model.directions(45, 45) == pytest.approx((np.radians(135), 1))


@given(st.sampled_from([*LENSES.values(), PANORAMA]), ANGLE, ANGLE, ANGLE, SHARE, SHARE)
def test_pixels_undo_directions(lens, yaw, pitch, roll, across, down):
    model = CameraModel.nominal(Camera("forward", lens), (1000, 500))
    model = model._replace(yaw=10 * yaw, pitch=pitch, roll=roll)
    pixel = 1000 * across, 500 * down
    assert model.pixels(*model.directions(*pixel)) == pytest.approx(pixel, abs=0.01)


def test_what_is_behind_a_flat_camera_has_no_pixel():
    assert np.isnan(CameraModel((1000, 500), focal=1.0).pixels(3.0, 0.0)).all()
