"""Puts a picture with clear parts on a ground against which the rest shows."""

import numpy as np
from PIL import Image

from emdb.config.media import GROUND_CONTRAST_LEVELS, GROUND_LEVELS, MAX_HIDDEN_SHARE
from emdb.schemas.footage import Pixels


def on_ground(rgba: Pixels, may_lack_alpha: bool) -> Pixels:
    """`may_lack_alpha` is for formats whose fourth byte recorders often leave at zero."""
    image = Image.fromarray(rgba)
    alpha = rgba[..., 3]
    is_unused = may_lack_alpha and not alpha.any() and bool((rgba != rgba[0, 0]).any())
    if is_unused or alpha.min() == 255:
        return np.asarray(image.convert("RGB"))
    # Soft edges do not count, since they blend into whatever lay under them.
    solid = np.asarray(image.convert("L"), np.int16)[alpha > 0.75 * alpha.max()]
    showing = (
        level
        for level in GROUND_LEVELS
        if np.count_nonzero(np.abs(solid - level) < GROUND_CONTRAST_LEVELS) <= MAX_HIDDEN_SHARE * len(solid)
    )
    ground = Image.new("RGB", image.size, (next(showing, GROUND_LEVELS[0]),) * 3)
    ground.paste(image, mask=image)
    return np.asarray(ground)
