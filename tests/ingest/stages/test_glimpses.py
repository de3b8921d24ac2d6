import numpy as np
import pytest
from PIL import Image, ImageDraw

from emdb.ingest.stages.glimpses import gate_with_glimpses
from emdb.schemas.footage import Frame
from emdb.store.upkeep.checks import check_store
from tests.footage import make_video
from tests.ingest.helpers import column


def plain(colour, words=""):
    image = Image.new("RGB", (320, 180), colour)
    ImageDraw.Draw(image).text((20, 60), words, "black", font_size=20)
    return np.asarray(image)


def glimpses(pictures):
    frames = (Frame(half / 2, pixels) for half, pixels in enumerate(pictures))
    return [sample.time_s for sample in gate_with_glimpses(frames) if sample.is_glimpse]


@pytest.mark.parametrize(
    ("colours", "expected"),
    [
        ("red red red blue red", [1.5]),
        ("red green blue blue blue", [0.5]),
        ("red red red blue", [1.5]),
        ("red red red blue blue", []),
        ("black gray white white", []),
        ("black red black red black red black", [0.5]),
    ],
    ids=["cutaway", "montage", "last", "cut", "dissolve", "blinking"],
)
def test_only_what_neither_second_shows_is_a_glimpse(colours, expected):
    assert glimpses(map(plain, colours.split())) == expected


def test_words_that_flash_are_a_glimpse_and_a_quick_pan_is_not():
    assert glimpses([plain("white"), plain("white", "Gate 12 is closed"), plain("white")]) == [0.5]
    view = np.random.default_rng(0).integers(0, 256, (9, 64, 3), np.uint8).repeat(20, 0).repeat(20, 1)
    assert glimpses(view[:, left : left + 320] for left in range(0, 900, 100)) == []


def test_a_cutaway_between_two_seconds_is_found_and_read(db, tmp_path):
    db.ingest(make_video(tmp_path / "a.mp4", [("red", 4.2), ("yellow", 0.5), ("red", 2.3)], fps=10))
    assert [moment.start_s for moment in db.search("yellow", k=1)] == [4.5]
    assert db.sql("SELECT start_s, end_s, text FROM screen_text").to_pylist() == [
        {"start_s": 4.5, "end_s": 5, "text": "WET PAINT"}
    ]
    assert column(db, "SELECT time_s FROM frames") == [0, 1, 2, 3, 4, 4.5, 5, 6]
    assert column(db, "SELECT keyframe_s FROM frames WHERE time_s > 4")[:2] == [4.5, 5]
    assert 4.5 in db.ask("a", "When is it yellow?").evidence[0].frame_times_s
    assert db.remember("a") and all(check.ok for check in check_store(db._store))
