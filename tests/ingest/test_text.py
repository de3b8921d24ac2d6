from PIL import Image, ImageDraw

from emdb.ingest.text import TextStage, merge_readings
from emdb.schemas.footage import Cue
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


def test_slips_and_a_missed_line_do_not_end_a_span():
    slide = ["Quarterly results", "Revenue grew in every region", "p. 4"]
    readings = [(0, slide), (2, ["Quarterly resuIts", "Revenue grew in every region"]), (4, slide), (6, [])]
    assert merge_readings(readings, 9) == [Cue(0, 6, "\n".join(slide))]


def test_a_new_line_or_figure_starts_a_span():
    readings = [
        (0, ["Home 1 Visitors 0"]),
        (2, ["Home 2 Visitors 0"]),
        (4, ["Home 2 Visitors 0", "Full time"]),
    ]
    assert [(cue.start_s, cue.end_s) for cue in merge_readings(readings, 9)] == [(0, 2), (2, 4), (4, 9)]


def test_a_span_holds_its_commonest_reading():
    readings = [(0, ["Tne long goodbye"]), (2, ["The long goodbye"]), (4, ["The long goodbye"])]
    assert merge_readings(readings, 6) == [Cue(0, 6, "The long goodbye")]
