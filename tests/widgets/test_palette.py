import numpy as np
import pytest
from colorspacious import cspace_convert
from matplotlib.colors import to_rgb
from scipy.spatial.distance import pdist

from rejectwidgets.widgets.parts.theme import PALETTE


@pytest.mark.parametrize("kind", ["protanomaly", "deuteranomaly", "tritanomaly"])
@pytest.mark.parametrize("severity", [0, 50, 100])
def test_the_classes_colours_stay_apart_under_colour_blindness(kind, severity):
    eye = {"name": "sRGB1+CVD", "cvd_type": kind, "severity": severity}
    seen = np.clip(cspace_convert([*map(to_rgb, PALETTE)], eye, "sRGB1"), 0, 1)
    # In this space a distance of about 1 is just noticeable.
    assert pdist(cspace_convert(seen, "sRGB1", "CAM02-UCS")).min() > 9


def test_every_colour_has_a_contrast_of_three_on_the_dark_theme():
    luminance = cspace_convert([*map(to_rgb, ("#111111", *PALETTE))], "sRGB1", "XYZ1")[:, 1] + 0.05
    assert (luminance[1:] / luminance[0]).min() > 3
