"""Passages that are spoken or written."""

import pytest

import emdb
from emdb.query.findings import Scope, Span
from emdb.query.search.words import find_words, rarities
from emdb.text.words import coverage
from tests.query.conftest import footage_of, write_subtitles


def passages(db, video, *wordings, **span):
    scope = Scope.of(footage_of(db, video), Span(**span))
    return find_words(db._library, wordings, scope, ("speech", "text"))


def test_a_line_comes_with_its_neighbours_as_far_as_the_span_allows(meeting):
    assert passages(meeting, "meeting", "bicycles")[0].span == (44, 50)
    assert passages(meeting, "meeting", "bicycles", start_s=47)[0].span == (47, 50)


def test_a_passage_scores_by_the_wording_that_fits_it_best(meeting):
    alone, among = (passages(meeting, "meeting", *more, "budget")[0] for more in ([], ["insurance premiums"]))
    assert alone.span == among.span == (70, 73) and alone.score == pytest.approx(among.score)


def test_a_slide_is_one_passage_for_as_long_as_it_stays(slides):
    db = slides(
        red=["Overview of tides", "The moon pulls the sea twice in every day"],
        blue=["Where the water goes", "The fastest river of the east is the Humber"],
    )
    [found] = [passage for passage in passages(db, "slides", "fastest river") if "Humber" in passage.text]
    assert found.span == (12, 24) and found.text.startswith("Where the water goes")


def test_scripts_without_spaces_share_words_too():
    assert coverage("締め切り", "次の締め切りは") == 1


def test_a_term_weighs_more_than_an_everyday_word_that_is_missing_too(meeting):
    weights = rarities(meeting._library, footage_of(meeting, "meeting"), "the DNSSEC site")
    assert weights["dnssec"] > 4 * weights["site"]


@pytest.mark.parametrize(
    ("query", "line"), [("heroku", "It runs at app.heroku.com now"), ("締め切り", "次の締め切りは金曜日です")]
)
def test_a_word_is_found_where_no_space_sets_it_off(db, video, monkeypatch, query, line):
    monkeypatch.setattr("emdb.query.search.words.lines_by_meaning", lambda *_: {})
    write_subtitles(video, [(1, "Taxes are due in April."), (14, line)])
    db.ingest(video, only="frames,speech")
    assert [passage.text for passage in passages(db, "colours", query)] == [line]


def test_a_database_keeps_the_text_embedder_that_it_was_built_with(fake_models, tmp_path, video):
    write_subtitles(video, [(7, "The password is swordfish")])
    emdb.open(tmp_path / "old", roles={"text_embedder": "someone/older"}).ingest(video)
    assert emdb.open(tmp_path / "old").search("swordfish")[0].source == "speech"
    with pytest.raises(emdb.StoreError, match="someone/older"):
        emdb.open(tmp_path / "old", roles={"text_embedder": "someone/newer"}).search("swordfish")
