"""The borders of a picture's regions as paths, which stay sharp on paper and at any size."""

import numpy as np
from contourpy import contour_generator
from matplotlib.path import Path
from scipy.ndimage import find_objects, gaussian_filter

from rejectwidgets.widgets.planes.regions import ACCEPTED, EMPTY, N_KINDS

SMOOTHING, TOLERANCE, MARGIN = 1.2, 0.25, 4  # in pixels


def outlines(picture: np.ndarray) -> list[tuple[int, int, Path]]:
    """Return each region's label, kind and border in the unit square. Rejections have label 0."""
    regions = np.where(picture % N_KINDS == ACCEPTED, picture, picture % N_KINDS)[::-1]
    height, width = regions.shape
    along, up = np.linspace(0, width, width), np.linspace(0, height, height)
    found = []
    for region, box in enumerate(find_objects(regions + 1)):
        if box is None or region == EMPTY:
            continue
        rows, columns = (slice(max(side.start - MARGIN, 0), side.stop + MARGIN) for side in box)
        inside = gaussian_filter(np.float32(regions[rows, columns] == region), SMOOTHING)
        contours = contour_generator(
            along[columns], up[rows], inside, fill_type="ChunkCombinedCode"
        )
        [points], [codes] = contours.filled(0.5, 2)  # type: ignore[misc]
        if points is not None:
            # A path that is marked as closed would not be simplified.
            path = Path(points, np.where(codes == Path.MOVETO, Path.MOVETO, Path.LINETO))
            path.simplify_threshold = TOLERANCE
            path = path.cleaned(simplify=True)
            shares = np.asarray(path.vertices)[:-1] / [width, height]
            found.append((*divmod(region, N_KINDS), Path(shares, np.asarray(path.codes)[:-1])))
    return found
