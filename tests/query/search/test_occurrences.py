"""One long scene from a camera that never moves, in which one thing happens again and again."""

import numpy as np
import pytest

from tests import fakes
from tests.footage import make_video, write_video
from tests.query.conftest import spans

VISITS = {"red": [(20, 26), (70, 76), (130, 136)], "blue": [(78, 86)]}


@pytest.fixture
def yard(db, tmp_path, monkeypatch):
    """A gray yard with a small visitor in one corner. All its frames are nearly alike to the embedder."""

    def visitor(pixels):
        return colour_of(pixels[-len(pixels) // 4 :, : pixels.shape[1] // 4])

    def embed_images(self, images):
        rows = [
            3 * fakes._colour_vector(["gray"]) + fakes._colour_vector([visitor(image)]) for image in images
        ]
        return fakes._unit(rows)

    def picture(second):
        pixels = np.full((64, 96, 3), 128, np.uint8)
        for colour, visits in VISITS.items():
            if any(start_s <= second < end_s for start_s, end_s in visits):
                pixels[-20:, :28] = (255, 0, 0) if colour == "red" else (0, 0, 255)
        return pixels

    colour_of = fakes.colour_of
    monkeypatch.setattr(fakes, "colour_of", visitor)
    monkeypatch.setattr(fakes.FakeEmbedder, "embed_images", embed_images)
    monkeypatch.setattr(fakes.FakeEmbedder, "logit_bias", -10.0)
    db.ingest(write_video(tmp_path / "yard.mp4", map(picture, range(160)), fps=1), only="frames")
    return db


def test_every_time_gives_one_entry_each_in_time_order(yard, ask):
    answer = ask(["occurrences", "the red van"])
    assert spans(answer) == VISITS["red"]
    assert all(time in answer.answer for time in ("0:20", "1:10", "2:10"))
    assert not ask(["occurrences", "the green van"]).found


def test_the_times_keep_to_the_span(yard, ask):
    assert spans(ask(["occurrences", "the red van"], start_s=72)) == [(72, 76), (130, 136)]


def test_two_things_are_put_in_order_of_their_first_appearance(yard, ask):
    assert spans(ask(["order", "the blue car", "the red van"])) == [(20, 26), (78, 86)]


def test_a_count_over_the_library_takes_in_every_video_and_order_takes_one(db, tmp_path, ask):
    for place in range(6):
        db.ingest(
            make_video(tmp_path / f"take-{place}.mp4", [("green", 5 + place), ("red", 5), ("blue", 5)], fps=1)
        )
    assert len({cited.video_id for cited in ask(["occurrences", "red"], video=None).evidence}) == 6
    red, blue = ask(["order", "blue", "red"], video=None).evidence
    assert red.video_id == blue.video_id and red.end_s == blue.start_s
