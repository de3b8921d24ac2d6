import shutil
from functools import cache
from unittest.mock import patch

import pytest

import emdb
from emdb.models.roles import Writing
from emdb.schemas.footage import Box, Picture
from tests.fakes import FakeModels, FakeTextReader, colour_of, text_of
from tests.footage import SCENES, make_video

MEETING = [
    (2, "Welcome to the planning meeting."),
    (22, "The project deadline is the ninth of May."),
    (44, "The lodges are known to provide meals."),
    (47, "They also provide bicycles, which are free."),
    (70, "The budget that was decided is forty thousand."),
    (100, "Back to the lodges and their meals."),
]


def write_subtitles(video, lines):
    def clock(seconds):
        return f"00:{seconds // 60:02}:{seconds % 60:02},000"

    cues = (f"{clock(at_s)} --> {clock(at_s + 3)}\n{text}\n" for at_s, text in lines)
    video.with_suffix(".srt").write_text("\n".join(cues), encoding="utf-8")


@pytest.fixture(scope="session")
def _built(tmp_path_factory):
    """The folder of a database that holds one video. It is ingested once, and each test gets a copy."""

    @cache
    def build(name, scenes, fps, lines=()):
        folder = tmp_path_factory.mktemp(name)
        video = make_video(folder / f"{name}.mp4", scenes, fps=fps)
        if lines:
            write_subtitles(video, lines)
        with patch("emdb.models.registry.Models", FakeModels):
            emdb.open(folder / "db").ingest(video)
        return folder / "db"

    return build


@pytest.fixture
def ingested(db, _built):
    """Six seconds each of red, green and blue."""
    shutil.copytree(_built("colours", SCENES, 5), db.path, dirs_exist_ok=True)
    return db


@pytest.fixture
def meeting(db, _built):
    """Forty seconds each of red, yellow (on which WET PAINT is written) and blue, with subtitles."""
    scenes = (("red", 40), ("yellow", 40), ("blue", 40))
    shutil.copytree(_built("meeting", scenes, 1, tuple(MEETING)), db.path, dirs_exist_ok=True)
    return db


def spans(answer):
    return [(cited.start_s, cited.end_s) for cited in answer.evidence]


@pytest.fixture
def slides(db, tmp_path, monkeypatch):
    """Call it with each colour's lines, to ingest twelve seconds of each colour with those written on it."""

    def ingest(**lines):
        def read(_, image, *__):
            shown = lines[colour_of(image)]
            return [Writing(text, Box(0, 12 * row, 40, 12 * row + 10)) for row, text in enumerate(shown)]

        monkeypatch.setattr(FakeTextReader, "read", read)
        db.ingest(make_video(tmp_path / "slides.mp4", [(colour, 12) for colour in lines], fps=1))
        return db

    return ingest


@pytest.fixture(params=["blind", "seeing"])
def sees(request, db):
    """Runs a test with an answerer that reads text only, as a laptop's does, and with one that sees."""
    db._models.answerer.sees_pictures = request.param == "seeing"
    return db._models.answerer.sees_pictures


@pytest.fixture
def ask(db, plans):
    """Asks with a scripted plan. The question is about the first video, unless another is named."""

    def ask(plan, question="Well?", options=(), **given):
        plans[question] = plan
        video = given.pop("video") if "video" in given else db.videos()[0].video_id
        return db.ask(video, question, options, **given)

    return ask


def footage_of(db, video):
    return db._library.footage(db.video(video).content_hash)


def text_shown(db):
    """All the text that the answerer has been given."""
    return "\n".join(map(text_of, db._models.answerer.shown))


def pictures_shown(model):
    return [part for prompt in model.shown for part in prompt if isinstance(part, Picture)]
