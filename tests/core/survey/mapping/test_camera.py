import numpy as np
import pytest

from simulation.render import camera_axes
from streettrees.cameras.lenses import LENSES, Lens
from streettrees.survey.mapping.camera import Mount
from streettrees.survey.records import Camera


@pytest.mark.parametrize("lens", LENSES.values(), ids=LENSES)
def test_the_edges_of_the_picture_span_the_field_of_view(lens):
    mount = Mount.nominal(Camera("left", lens))
    azimuth, rise = mount.directions(np.array([0, 960, 1920]), np.full(3, 540), (1920, 1080))
    half = lens.field_of_view / 2
    assert np.degrees(azimuth) == pytest.approx([90 + half, 90, 90 - half], abs=0.2)
    assert rise == pytest.approx(0)


def test_an_upright_phone_has_its_field_of_view_from_top_to_bottom():
    mount = Mount.nominal(Camera("forward", Lens(90)))
    assert mount.directions(np.array(540), np.array(0), (1080, 1920)) == pytest.approx((0, 1))


def test_directions_undo_the_renderers_projection():
    mount = Mount(yaw=-1.4, pitch=0.2, roll=-0.1, focal=1.2, bend=0, height=1.5)
    right, down, depth = camera_axes(mount) @ [3, -4, 1]
    x, y = 500 + 600 * right / depth, 300 + 600 * down / depth
    assert mount.directions(x, y, (1000, 600)) == pytest.approx((np.arctan2(-4, 3), 0.2))
