"""The embedder and the detector are spared frames in which they could find nothing new."""

from types import SimpleNamespace

import numpy as np
from PIL import Image, ImageDraw

from emdb.ingest.stages.frames import FramesStage
from emdb.ingest.stages.objects import ObjectsStage
from tests.ingest.helpers import samples

FULL = [f"Line {number} of a page that is full of words from side to side" for number in range(9)]


def page(*lines, photograph=False):
    image = Image.new("RGB", (1280, 720), "white")
    draw = ImageDraw.Draw(image)
    for row, line in enumerate(lines):
        draw.text((60, 40 + 60 * row), line, "black", font_size=24)
    if photograph:
        draw.ellipse((1000, 560, 1140, 700), "brown")
    return image


def field(has_walker):
    grain = np.random.default_rng(0).integers(120, 132, (36, 64, 3), np.uint8)
    image = Image.fromarray(grain).resize((640, 360))
    if has_walker:
        ImageDraw.Draw(image).rectangle((300, 200, 307, 222), "navy")
    return image


def rows(stage_class, pictures, each_s):
    """A vector is the number of its picture among those embedded."""
    numbers = iter(range(len(pictures) * each_s))
    models = SimpleNamespace(
        embedder=SimpleNamespace(embed_images=lambda images: np.array([[next(numbers)] for _ in images])),
        detector=SimpleNamespace(detect=lambda images: [[] for _ in images]),
        name=str,
    )
    stage = stage_class(models, None)
    for sample in samples([picture for picture in pictures for _ in range(each_s)]):
        stage.feed(sample)
    return stage.flush(len(pictures) * each_s)


def vectors(*pictures):
    return [int(row["vector"][0]) for row in rows(FramesStage, pictures, 4)]


def detected_s(*pictures):
    return [row["time_s"] for row in rows(ObjectsStage, pictures, 20)]


def test_a_word_more_on_a_full_page_keeps_its_frame_and_shares_the_vector():
    first, second = rows(FramesStage, [page(*FULL), page(*FULL, "Done")], 4)
    assert first["jpeg"] != second["jpeg"] and first["vector"] == second["vector"]


def test_words_that_add_up_get_a_vector_again():
    assert vectors(*(page(*FULL, "More words " * count) for count in range(9)))[-1] > 0


def test_another_title_or_a_small_picture_gets_its_own_vector():
    assert vectors(page("Mars"), page("Venus")) == [0, 1]
    assert vectors(page(*FULL), page(*FULL, photograph=True)) == [0, 1]


def test_a_page_is_searched_for_objects_again_only_when_more_than_writing_changes():
    assert detected_s(page("One"), page(*FULL[:3]), page(*FULL[:3], photograph=True)) == [0, 40]


def test_a_distant_person_in_a_filmed_view_is_still_searched_for():
    assert detected_s(field(False), field(True)) == [0, 20]


def test_a_distant_person_in_a_detailed_view_gets_a_vector():
    view = Image.fromarray(np.random.default_rng(0).integers(90, 256, (90, 160, 3), np.uint8)).resize(
        (640, 360)
    )
    entered = view.copy()
    ImageDraw.Draw(entered).rectangle((300, 200, 307, 226), "black")
    assert vectors(view, entered) == [0, 1]
