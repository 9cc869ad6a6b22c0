"""Lenses, and presets for common cameras."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Lens:
    field_of_view: float  # degrees across the picture's longer side
    fisheye: bool = False
    sigma: float = 0.06  # relative standard error of the focal length; this one is a preset's

    @property
    def panoramic(self) -> bool:
        """Whether its pictures are equirectangular, all round the horizon."""
        return self.field_of_view == 360


# Typical values for stabilised 16:9 video. Calibration refines them on each drive.
LENSES = {
    "gopro-wide": Lens(112, fisheye=True),
    "gopro-superview": Lens(122, fisheye=True),
    "gopro-linear": Lens(87),
    "gopro-narrow": Lens(70),
    "action-wide": Lens(115, fisheye=True),
    "dashcam": Lens(110, fisheye=True),
    "phone": Lens(66, sigma=0.12),  # stabilisation crops it by more or less
    "phone-ultrawide": Lens(102),
}
UNKNOWN_LENS = Lens(88, sigma=0.22)  # its centre magnifies about as much as an action camera's
USUAL_FOCALS = 0.8, 2.1  # in halves of the longer side: a phone's ultrawide, and its cropped video
PANORAMA = Lens(360, sigma=0.0)
