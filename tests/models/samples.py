"""Pictures for the contract suites, and the names of their real models."""

import io

import numpy as np
import pytest
from PIL import Image

from emdb.config.profiles import PROFILES
from emdb.schemas.footage import Picture


def real(role):
    return pytest.param(PROFILES["cpu"][role], marks=pytest.mark.weights, id="real")


def texture(seed, width=160, height=90):
    cells = np.random.default_rng(seed).integers(0, 256, (9, 16, 3), np.uint8)
    return np.array(Image.fromarray(cells).resize((width, height)))


def plain(colour):
    return np.array(Image.new("RGB", (160, 90), colour))


def picture(pixels, time_s=0.0):
    jpeg = io.BytesIO()
    Image.fromarray(pixels).save(jpeg, "JPEG")
    return Picture("hash", time_s, jpeg.getvalue())


def odd_shapes():
    return [texture(0), texture(1, 90, 160), texture(2, 400, 4), texture(3, 2, 2)]
