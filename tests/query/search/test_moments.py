from PIL import Image

from tests.footage import make_video
from tests.query.conftest import write_subtitles


def test_search_gives_distinct_moments_by_words_or_picture(ingested, tmp_path):
    moments = ingested.search("green")
    assert (moments[0].start_s, moments[0].end_s, moments[0].source) == (6, 12, "visual")
    assert [moment.score for moment in moments] == sorted((moment.score for moment in moments), reverse=True)
    assert sum(6 <= moment.time_s < 12 for moment in moments) == 1
    Image.new("RGB", (64, 64), "blue").save(tmp_path / "example.png")
    assert 12 <= ingested.search(image=tmp_path / "example.png", k=1)[0].time_s < 18


def test_weak_results_are_marked(ingested):
    assert [moment.weak for moment in ingested.search("green", k=2)] == [False, True]
    assert {moment.weak for moment in ingested.search("purple")} == {True}


def test_the_library_is_searched_within_the_filters(db, video, tmp_path):
    assert db.search("green") == []
    db.ingest(video, make_video(tmp_path / "trip" / "other.mp4", (("yellow", 5), ("green", 5))))
    db.tag("other", "work")
    assert {moment.video_id for moment in db.search("green", k=2)} == {"colours", "other"}
    written = db.search("wet paint")[0]
    assert (written.source, written.video_id) == ("text", "other")
    for only in ({"tag": "work"}, {"folder": tmp_path / "trip"}, {"video": ["other"]}):
        assert {moment.video_id for moment in db.search("green", **only)} == {"other"}
    assert db.search("green", since="2020") == db.search("green", video=[]) == []


def test_speech_is_found_and_only_lines_that_could_lead_are_reranked(db, video):
    write_subtitles(video, [(1, "Taxes are due in April.")])
    db.ingest(video)
    assert db.search("green")[0].source == "visual"
    assert not db._models.calls["reranker"]
    said = db.search("taxes due")[0]
    assert (said.source, said.start_s, said.end_s) == ("speech", 1, 4)
    assert db._models.calls["reranker"]
