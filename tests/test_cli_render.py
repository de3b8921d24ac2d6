import csv
import io
import sys
import unicodedata

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from emdb import Answer, Evidence, Progress, Stats, Step
from emdb.cli.render.answers import AnswerPrinter
from emdb.cli.render.progress import ProgressDisplay
from emdb.cli.render.tables import print_query, print_table
from emdb.text.serialise import inert

AWKWARD = "[bold]:dog: [/x] {0} 100% 犬\x1b]0;title\x07"
SPELLED_OUT = r"[bold]:dog: [/x] {0} 100% 犬\x1b]0;title\x07"


@pytest.fixture(params=[False, True], ids=["pipe", "terminal"])
def screen(request, capsys, monkeypatch):
    """Reads what was printed, on a terminal and off one."""

    class Stream(io.StringIO):
        def isatty(self):
            return request.param

    def open_screen():
        stream = Stream()
        monkeypatch.setattr(sys, "stdout", stream)
        monkeypatch.setattr(sys, "stderr", stream)
        return stream

    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.setenv("TERM", "xterm")
    yield open_screen
    monkeypatch.undo()


def answer(text="A dog.", choice=None, found=True, narrative="It runs."):
    evidence = Evidence("park", 62, 3723, narrative, speech=narrative)
    return Answer("?", text, choice, 0.5, found, (evidence,), Stats(1, 1, 0, 2.0))


@settings(derandomize=True, max_examples=200)
@given(st.text(st.characters()))
def test_inert_text_holds_no_control_code_and_can_be_encoded(text):
    assert not any(unicodedata.category(character) == "Cc" for character in inert(text).encode().decode())
    assert inert(text) == text or not text.isprintable()


def test_outside_text_stays_text_in_tables_progress_and_answers(screen):
    stream = screen()
    print_table([AWKWARD], [[AWKWARD]])
    with ProgressDisplay() as display:
        display.ingesting(Progress("/[red]\x07{0}.mp4", 5, 10))
    with AnswerPrinter(explain=True) as printer:
        printer.step(Step("plan", AWKWARD))
        printer.finish(answer(AWKWARD, narrative=AWKWARD))
    assert stream.getvalue().count(SPELLED_OUT) == 6
    assert r"[red]\x07{0}.mp4" in stream.getvalue()
    assert "\x07" not in stream.getvalue()


def test_csv_text_is_never_a_formula_and_numbers_stay_numbers(capsys):
    cells = [
        "=1+1",
        " +A1",
        "-2+3",
        "@SUM(1)",
        "\t=1",
        "a\r=1",
        'say "x",\r\nthen',
        -5,
        -0.5,
        None,
        ["1", "é"],
    ]
    print_query(iter([pa.record_batch([[cell] for cell in cells], ["=name", *"abcdefghij"])]), "csv")
    header, row = csv.reader(io.StringIO(capsys.readouterr().out, newline=""))
    assert header[0] == "'=name"
    assert row[:6] == ["'=1+1", "' +A1", "'-2+3", "'@SUM(1)", "'\t=1", r"a\r=1"]
    assert row[6:] == ['say "x",\nthen', "-5", "-0.5", "", '["1", "é"]']


@pytest.mark.parametrize(
    ("format", "whole", "empty"),
    [
        ("csv", "n\n0\n1\n2\n", "n\n"),
        ("table", "n\n0\n1\n2\n", "n\n"),
        ("json", '[{"n": 0}, {"n": 1}, {"n": 2}]\n', "[]\n"),
    ],
)
def test_a_result_is_printed_while_its_batches_come(capsys, monkeypatch, format, whole, empty):
    monkeypatch.setattr("emdb.cli.render.tables._MEASURED_ROWS", 2)
    early = []

    def batches():
        yield pa.record_batch({"n": [0, 1]})
        early.append(capsys.readouterr().out)
        yield pa.record_batch({"n": [2]})

    print_query(batches(), format)
    assert "1" in early[0] and early[0] + capsys.readouterr().out == whole
    print_query(iter([pa.record_batch({"n": []})]), format)
    assert capsys.readouterr().out == empty


def test_an_answer_shows_as_it_streams_and_only_once(capsys):
    with AnswerPrinter(explain=False) as printer:
        printer.text(" A")
        assert capsys.readouterr().out == "A"
        printer.text(" dog.")
        printer.finish(answer())
    assert capsys.readouterr().out.startswith(" dog.\n\nEvidence:\n  park 1:02-1:02:03  It runs.\n")


def test_a_choice_without_evidence_is_called_a_guess(capsys):
    with AnswerPrinter(explain=False) as printer:
        printer.finish(answer("a cat", "B", found=False))
    assert capsys.readouterr().out.startswith(
        "B. a cat\n\nNothing like that was found, so this choice is a guess"
    )


def test_time_left_ignores_the_part_done_before_a_resume(capsys, monkeypatch):
    monkeypatch.setattr(
        "emdb.cli.render.progress.time", type("Clock", (), {"monotonic": iter([0, 1, 20]).__next__})
    )
    with ProgressDisplay() as display:
        for done_s in (300, 305, 400):
            display.ingesting(Progress("/a/b.mp4", done_s, 1000))
    assert capsys.readouterr() == ("", "b.mp4: 5:00 of 16:40\nb.mp4: 6:40 of 16:40, 2:00 left\n")
