"""Citations and quotes are held to what the model was shown."""

import pytest

from emdb.query.ask.citations import backed, matched
from emdb.query.findings import Span
from emdb.query.memory import timeline
from tests.fakes import FakeLanguageModel
from tests.query.conftest import footage_of, spans, write_subtitles

BUDGET = "The budget that was decided is forty thousand."


@pytest.fixture
def shown(meeting):
    footage = footage_of(meeting, "meeting")
    return list(timeline.read_speech(footage, footage.span))


def test_an_answer_cites_the_entries_that_its_words_come_from(shown):
    cited = matched("Forty thousand, by the ninth of May.", "What was decided?", shown)
    assert [entry.span for entry in cited[:2]] == [(70, 73), (22, 25)]
    assert cited[0].quote == BUDGET


def test_an_answer_that_shares_no_word_cites_the_best_entry(shown):
    assert matched("Sí.", "¿Hay?", shown[::-1])[0].span == (100, 103)


@pytest.mark.parametrize(
    ("given", "quote"),
    [
        ("is forty thousand", "is forty thousand"),
        ("budget decided: forty thousand", BUDGET),
        ("a million euros", ""),
    ],
)
def test_a_quote_is_the_videos_own_words_or_is_dropped(shown, given, quote):
    assert backed(Span(70, 73), given, shown).quote == quote


def test_a_citation_is_cut_to_what_was_shown(shown):
    assert backed(Span(80, 90), "", shown) is None
    start_s, end_s = backed(Span(60, 90), "", shown).span
    assert 69 <= start_s <= 70 and 73 <= end_s <= 74


def test_an_invented_answer_is_never_given_as_a_quote(meeting, ask, monkeypatch):
    monkeypatch.setattr(FakeLanguageModel, "_answer", lambda *_: "A million euros.")
    answer = ask(["fact", "budget"])
    assert (answer.answer, answer.evidence[0].quote) == ("A million euros.", BUDGET)


def test_a_spoken_answer_may_run_over_two_lines(db, video, ask):
    write_subtitles(video, [(11, "The password of the door"), (14, "is swordfish")])
    db.ingest(video)
    answer = ask(["fact", "password"])
    assert (answer.evidence[0].quote, spans(answer)[0]) == ("The password of the door is swordfish", (11, 17))


def test_a_script_without_spaces_is_found_and_quoted(db, video, ask):
    line = "締め切りは五月です"
    write_subtitles(video, [(7, line)])
    db.ingest(video)
    answer = ask(["fact", line], line)
    assert (answer.found, answer.evidence[0].quote) == (True, line)
