import pytest
from PIL import Image, ImageDraw

from emdb.ingest.stages.text import TextStage
from emdb.models.roles import Writing
from emdb.schemas.footage import Box
from tests.fakes import FakeModels
from tests.ingest.helpers import samples


def sign(colour):
    image = Image.new("RGB", (160, 96), colour)
    ImageDraw.Draw(image).rectangle((10, 10, 40, 20), "black")
    return image


def read(pictures):
    models = FakeModels()
    stage = TextStage(models, None)
    for sample in samples(pictures):
        stage.feed(sample)
    spans = [(row["start_s"], row["end_s"], row["text"]) for row in stage.flush(len(pictures))]
    return spans, models.calls["text_reader"]


def test_text_shown_for_two_seconds_is_found_whenever_it_starts():
    for start_s in range(1, 5):
        spans, _ = read([sign("red")] * start_s + [sign("yellow")] * 2 + [sign("blue")] * 4)
        assert spans == [(start_s, start_s + 2, "WET PAINT")]


def test_still_and_blank_pictures_are_not_read():
    assert read([sign("yellow")] * 30) == ([(0, 30, "WET PAINT")], 1)
    assert read([Image.new("RGB", (64, 48), colour) for colour in ("red", "yellow", "blue")]) == ([], 0)


def test_a_change_too_small_for_the_gate_is_read():
    plain = Image.new("RGB", (1280, 720), "yellow")
    ImageDraw.Draw(plain).text((50, 50), "30 days", "black", font_size=14)
    mended = plain.copy()
    ImageDraw.Draw(mended).text((50, 50), "8", "black", font_size=14)
    assert not samples([plain, mended])[1].changed
    assert read([plain] * 3 + [mended] * 3)[1] == 2


@pytest.mark.parametrize(
    ("width", "beside", "is_warned"),
    [
        (70, [], True),
        (140, ["Departures"], True),
        (70, ["File Edit View"], False),
        (140, ["Menu"] * 30, False),
    ],
    ids=["title", "line", "icons", "page"],
)
def test_words_that_cannot_be_read_are_warned_of(monkeypatch, width, beside, is_warned):
    lines = [Writing("", Box(0, 0, width, 20)), *(Writing(text, Box(0, 40, 90, 60)) for text in beside)]
    models = FakeModels()
    monkeypatch.setattr(models.text_reader, "read", lambda *_: lines)
    stage = TextStage(models, None)
    stage.feed(*samples([sign("red")]))
    assert len(stage.flush(1)) == bool(beside)
    assert bool(stage.warning and "Tesseract" in stage.warning.message) == is_warned
