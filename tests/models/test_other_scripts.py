import numpy as np
import pytest
from PIL import Image, ImageDraw

from emdb.models.vision.other_scripts import may_be_words


def line(words):
    image = Image.new("L", (260, 36), "white")
    ImageDraw.Draw(image).text((4, 4), words, "black", font_size=24)
    return np.asarray(image)


@pytest.mark.parametrize(
    ("shown", "reading", "expected"),
    [
        ("Trains to the north", "", True),
        ("Trains (north)", "Tpa (ho)", True),
        ("O     #     @     &     O", "", False),
        ("(1-a)(1+a+aa)", "(-a) (1+a+z", False),
        ("y = mx", "y=nx", False),
    ],
)
def test_icons_and_formulas_are_not_another_script(shown, reading, expected):
    assert may_be_words(reading, line(shown)) == expected
