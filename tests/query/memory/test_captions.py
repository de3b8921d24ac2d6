import pytest

from tests.fakes import FakeLanguageModel
from tests.footage import make_video


@pytest.fixture
def narrate(db, tmp_path, monkeypatch):
    """The narrative of a red scene and then a green one, for which the narrator gives these captions."""
    db.ingest(make_video(tmp_path / "two.mp4", (("red", 6), ("green", 6)), fps=1))

    def narrate(*captions):
        from emdb.query.memory.captions import told_in_captions

        monkeypatch.setattr(FakeLanguageModel, "generate", lambda *_: list(captions))
        pictures = db._store.reads.pictures(db.video("two").content_hash, [0.0, 6.0])
        return told_in_captions(db._library, [pictures])[0]

    return narrate


def test_captions_tell_what_changes(narrate):
    assert narrate("A red wall.", "A green field.") == "A red wall. Then a green field."


def test_a_caption_that_the_embedder_does_not_bear_out_is_dropped(narrate):
    assert narrate("A purple elephant.", "A green field.") == "A green field."


@pytest.mark.parametrize(
    "caption",
    [
        "The image shows a red wall, possibly in a prison. It is old.",
        'A red wall with the text "Dance" in the corner.',
        'A red wall that reads "Keep out."',
    ],
)
def test_what_a_caption_surmises_or_claims_to_read_is_cut(narrate, caption):
    assert narrate(caption, "A blue sea.") == "A red wall."
