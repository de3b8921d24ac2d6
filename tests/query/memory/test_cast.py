from types import SimpleNamespace

import numpy as np
import pytest

from emdb.query.memory.captions import main_clauses
from emdb.query.memory.cast import with_usual_name

FITS = {"an elephant": [0.0] * 20 + [-3.5, -9.0], "a cow": [-9.0] * 20 + [-3.0, -3.0]}
LIBRARY = SimpleNamespace(match=lambda _, text: np.array(FITS.get(text, [-20.0] * 22)))


@pytest.mark.parametrize(
    ("frame", "caption", "named"),
    [
        (20, "A cow stands by a bird.", "An elephant stands by a bird."),
        (21, "A cow stands in a field.", "A cow stands in a field."),
        (0, "A man stands in a field.", "A man stands in a field."),
    ],
)
def test_an_animal_takes_the_videos_usual_name_only_where_that_fits(frame, caption, named):
    assert with_usual_name(LIBRARY, None, frame, caption) == named


def test_a_caption_loses_its_afterthoughts():
    report = "A large, white dog sits, looking at a ball. Then a man waves with a barn in the background."
    assert main_clauses(report) == "A large, white dog sits. Then a man waves."
