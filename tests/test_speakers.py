import json
from dataclasses import replace

import pytest

import emdb
from emdb.cli import main
from emdb.models.roles import Transcript, Vocabulary
from emdb.schemas.footage import Cue
from emdb.store.store import Store
from emdb.store.tables import as_rows
from tests.fakes import FakeModels, FakeTranscriber
from tests.footage import make_sound
from tests.meeting import make_meeting


@pytest.fixture
def named(db, tmp_path):
    db.ingest(make_meeting(tmp_path / "call.wav"))
    return db


@pytest.fixture
def unnamed(db, tmp_path):
    db.ingest(make_meeting(tmp_path / "call.wav", has_names=False))
    return db


def who(db):
    names = [cue.speaker for cue in db.speech("call")]
    assert db.sql("SELECT speaker FROM speech").column(0).to_pylist() == names
    return names


def test_a_transcripts_speakers_show_everywhere(named, fake_models):
    assert named.speakers("call") == [
        emdb.Speaker("call", "Marta Quill", 8),
        emdb.Speaker("call", "Owen Brandt", 8),
    ]
    assert named.sql("FROM speakers").to_pylist() == [vars(speaker) for speaker in named.speakers("call")]
    assert named.transcript("call").startswith("[0:00] Marta Quill: I will send")
    assert "Owen Brandt: I will book" in named.timeline("call", format="text")
    answer = named.ask("call", "Who will book the venue?")
    assert "Owen Brandt" in answer.answer and "Owen Brandt: I will book" in answer.evidence[0].quote
    assert not fake_models.calls["speaker_embedder"]


def test_a_quote_from_within_a_turn_names_its_speaker(db, tmp_path):
    filler = (
        "Well now, " + " ".join(f"item{letter}" for letter in "abcdefghijklmnopqrstuvwxyz") + " are done."
    )
    lines = [("Ida", filler), ("Ida", "The harbour fee has doubled, as all of you will have heard by now.")]
    db.ingest(make_meeting(tmp_path / "call.wav", (200, 200), lines=lines))
    [evidence, *_] = db.ask("call", "What of the harbour fee?").evidence
    assert evidence.quote.startswith("Ida: The harbour fee")


def test_search_by_speaker(named):
    assert [(moment.speaker, moment.start_s) for moment in named.search("budget", speaker="owen", k=1)] == [
        ("Owen Brandt", 18)
    ]
    assert {moment.speaker for moment in named.search("venue", speaker="Marta Quill")} == {"Marta Quill"}
    assert {moment.start_s for moment in named.search("Marta Quill") if not moment.weak} == {0, 12}
    with pytest.raises(emdb.InputError, match="no speaker 'Zed'; choose from Marta Quill, Owen Brandt"):
        named.search("budget", speaker="Zed")


@pytest.mark.parametrize("speaker", [None, "Owen"])
def test_search_finds_a_term_that_was_misheard(named, speaker):
    best = named.search("Heroku", speaker=speaker)[0]
    assert (best.text, best.weak) == ("Then the budget goes into Hero Q.", False)
    assert all(moment.weak for moment in named.search("Heroku", speaker="Marta"))


def test_voices_are_told_apart_across_chunks(db, tmp_path, monkeypatch):
    monkeypatch.setattr("emdb.ingest.stages.speech.CHUNK_S", 12)
    monkeypatch.setattr("emdb.config.ingest.CHUNK_S", 12)
    db.ingest(make_meeting(tmp_path / "call.wav", (200, 500, 500, 0), has_names=False))
    assert who(db) == ["Speaker 1", "Speaker 2", "Speaker 2", None]


def test_a_name_stays_with_its_voice_when_the_lines_are_cut_anew(unnamed, tmp_path, monkeypatch):
    other = emdb.open(unnamed.path)
    assert "Speaker 2: I will book" in other.timeline("call", format="text")
    unnamed.speakers("call", rename=("speaker 2", " Owen  Brandt"))
    assert "Owen Brandt: I will book" in other.timeline("call", format="text")
    heard = Transcript([Cue(6.5, 11.5, "Second."), Cue(12.5, 17.5, "Third."), Cue(19, 23, "Fourth.")])
    monkeypatch.setattr(FakeTranscriber, "transcribe", lambda *_: [heard])
    unnamed.ingest(tmp_path / "call.wav", redo="speech", audio_track=1)
    assert who(unnamed) == ["Owen Brandt", "Speaker 1", "Owen Brandt"]


def test_a_transcripts_speaker_can_be_renamed_for_good(named, tmp_path):
    named.speakers("call", rename=("Marta", "Márta"))
    named.ingest(tmp_path / "call.wav", redo="speech")
    assert who(named) == ["Márta", "Owen Brandt"] * 2
    assert named.search("budget", speaker="marta")[0].start_s == 0


def test_two_speakers_with_one_name_are_one_until_that_is_undone(unnamed):
    unnamed.speakers("call", rename=("Speaker 1", "Ann"))
    assert unnamed.speakers("call", rename=("Speaker 2", "Ann")) == [emdb.Speaker("call", "Ann", 16)]
    unnamed.speakers("call", rename=("Speaker 2", "Bo"))
    assert who(unnamed) == ["Ann", "Bo"] * 2


@pytest.mark.parametrize(
    ("names", "cause"),
    [(("Zed", "Z"), "no speaker 'Zed'"), (("Speaker", "Z"), "could be"), ("ab", "two names")]
    + [(("Speaker 1", new), "plain text") for new in (" ", "x" * 101, "a\x1b[2J", "\udcff", None)],
)
def test_a_bad_renaming_changes_nothing(unnamed, names, cause):
    with pytest.raises(emdb.InputError, match=cause):
        unnamed.speakers("call", rename=names)
    assert who(unnamed) == ["Speaker 1", "Speaker 2"] * 2


def test_a_lone_voice_is_labelled_in_the_text_only_once_it_has_a_name(db, tmp_path):
    db.ingest(make_meeting(tmp_path / "call.wav", [200] * 4, has_names=False))
    assert who(db) == ["Speaker 1"] * 4
    assert "Speaker" not in db.transcript("call", "srt") + db.timeline("call", format="text")
    db.speakers("call", rename=("Speaker 1", "Ann"))
    assert "Ann: I will send" in db.transcript("call", "srt")


def test_forget_removes_labels_and_names(unnamed):
    unnamed.speakers("call", rename=("Speaker 1", "Ann"))
    unnamed.forget("call")
    assert [Store(unnamed.path).tables.count(table) for table in ("turns", "speakers")] == [0, 0]


@pytest.mark.parametrize("roles", [{}, {"speaker_embedder": "none"}])
def test_the_words_are_kept_without_a_speaker_embedder(fake_models, tmp_path, monkeypatch, logged, roles):
    def fail(_):
        raise emdb.ModelError("no network")

    monkeypatch.setattr(FakeModels, "speaker_embedder", property(fail))
    db = emdb.open(tmp_path / "db", roles=roles)
    db.ingest(make_meeting(tmp_path / "call.wav", has_names=False))
    assert who(db) == [None] * 4
    assert logged == ([] if roles else ["voices are not told apart: no network"])


def test_an_older_database_gets_its_transcripts_speakers_at_the_next_ingest(db, tmp_path, monkeypatch):
    call = make_meeting(tmp_path / "call.wav")
    with monkeypatch.context() as patch:
        patch.setattr(
            "emdb.media.words.cues.with_speakers",
            lambda cues: [replace(cue, text=f"{cue.speaker}: {cue.text}", speaker=None) for cue in cues],
        )
        db.ingest(call)
    store = Store(db.path)
    [row] = store.tables.read_all("videos")
    with store.folder.writing():
        store.tables.upsert("videos", as_rows("videos", [row | {"format": 3}]), ["content_hash"])
    db.ingest(call)
    assert who(db) == ["Marta Quill", "Owen Brandt"] * 2


def test_a_vocabulary_comes_before_the_titles_terms_and_a_new_one_is_heard(db, tmp_path, monkeypatch, logged):
    given, transcribe = [], FakeTranscriber.transcribe
    monkeypatch.setattr(
        FakeTranscriber, "transcribe", lambda *args: given.append(args[3]) or transcribe(*args)
    )
    talk = make_sound(tmp_path / "Intro_to_Debezium [qwertzuiopx].wav", 1)
    (tmp_path / "terms.txt").write_text('Siobhán Ng\r\n"Grafana"\r\n', "utf-16")
    for vocabulary in (None, tmp_path / "terms.txt", ["Siobhán Ng", "Grafana"], None):
        db.ingest(talk, vocabulary=vocabulary)
    assert given == [["Debezium"], ["Siobhán Ng", "Grafana", "Debezium"]]
    assert [isinstance(term, Vocabulary) for term in given[1]] == [True, True, False]
    db.ingest(talk, vocabulary=[f"term{number:04}" for number in range(100)])
    assert logged == ["the transcriber has room for only the first 32 of the 100 terms"]


def test_the_commands(unnamed, capsys, tmp_path):
    def run(*args):
        with pytest.raises(SystemExit) as stop:
            main(["--db", str(unnamed.path), *map(str, args)])
        return stop.value.code, "".join(capsys.readouterr())

    assert run("speakers", "call", "--rename", "Speaker 2", "Owen")[1].split()[3:6] == ["Owen", "0:08", "50%"]
    assert json.loads(run("speakers", "call", "--json")[1])[0] == {
        "video_id": "call",
        "speaker": "Owen",
        "seconds": 8,
    }
    assert "Owen: I will book" in run("search", "venue", "--speaker", "Owen")[1]
    (tmp_path / "empty.txt").write_text("\n")
    for name, cause in (("empty.txt", "holds no terms"), ("missing.txt", "cannot be read")):
        code, printed = run("ingest", tmp_path / "call.wav", "--vocabulary", tmp_path / name)
        assert code == 1 and cause in printed
