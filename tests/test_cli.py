import io
import json
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from emdb import Chapter, Ingested, Outline
from emdb.cli import main
from tests.fakes import FakeLanguageModel
from tests.store.rows import add_video


@pytest.fixture
def cli(db, capsys, monkeypatch):
    monkeypatch.setenv("EMDB_DB", str(db.path))

    def cli(*args, code=0):
        with pytest.raises(SystemExit) as stop:
            main([str(arg) for arg in args])
        out, err = capsys.readouterr()
        assert stop.value.code == code, err
        return SimpleNamespace(out=out, err=err)

    return cli


def test_a_video_from_ingest_to_forget(cli, video, tmp_path):
    assert "No videos yet" in cli("list").err
    first = cli("ingest", video, "--only", "frames,change")
    assert "ingested" in first.out and "colours.mp4: 0:" in first.err
    assert json.loads(cli("list", "--json").out)[0]["stages"] == ["frames", "change"]
    cli("ingest", tmp_path)
    assert json.loads(cli("ingest", video, "--json").out)[0]["outcome"] == "unchanged"
    assert cli("list").out.splitlines()[1].split() == ["colours", "0:18", "96x64", "ready", str(video)]
    assert "frames 18" in cli("show", "col").out
    assert cli("sql", "SELECT count(*) AS n FROM frames", "--format", "csv").out == "n\n18\n"
    assert cli("sql", "SELECT video_id FROM videos", "--format", "json").out == '[{"video_id": "colours"}]\n'
    assert "frames.parquet" in cli("export", tmp_path / "views").out
    cli("clip", "colours", "--from", "0:07", "--to", "9", "-o", tmp_path / "green.mp4")
    assert (tmp_path / "green.mp4").stat().st_size
    assert "Forgot colours" in cli("forget", video).out
    assert "Freed" in cli("compact").out
    assert cli("list", "--json").out == "[]\n"


def test_watch_redo_and_forget_print_json(cli, video, tmp_path, monkeypatch):
    def until_ctrl_c(folders, stop):
        yield [video]
        raise KeyboardInterrupt

    monkeypatch.setattr("emdb.media.finding.watching.settled_files", until_ctrl_c)
    assert (
        json.loads(cli("watch", tmp_path, "--only", "speech", "--json", code=130).out)["outcome"]
        == "ingested"
    )
    assert cli("watch", tmp_path, "--only", "speech", code=130).out == ""
    redone = cli("ingest", video, "--only", "speech", "--redo", "speech", "--language", "es", "--json")
    assert json.loads(redone.out)[0]["outcome"] == "updated"
    assert "no stage 'sound'" in cli("ingest", video, "--redo", "sound", code=2).err
    assert [forgotten["video_id"] for forgotten in json.loads(cli("forget", tmp_path, "--json").out)] == [
        "colours"
    ]


@pytest.mark.parametrize(
    ("args", "typed", "left"),
    [
        (["/videos"], "", 2),
        (["/videos"], "n\n", 2),
        (["/videos"], "Y\n", 0),
        (["/videos", "--yes"], "", 0),
        (["ant", "bee"], "", 0),
        (["/videos"], None, 0),
    ],
)
def test_forgetting_a_folder_is_confirmed_on_a_terminal(cli, db, monkeypatch, args, typed, left):
    for name in ("ant", "bee"):
        add_video(db._store, name, chunks=1, stages=["speech"], finish=False)
    monkeypatch.setattr(
        "sys.stdin", SimpleNamespace(isatty=lambda: typed is not None, readline=lambda: typed)
    )
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    said = cli("forget", *args, code=1 if left else 0)
    assert ("Forget 2 videos (ant, bee)?" in said.err) == (args == ["/videos"] and typed is not None)
    assert len(db.videos()) == left and ("2 of 2" in said.err) == (not left)


def test_the_device_is_chosen_before_or_after_the_command(cli, monkeypatch):
    devices = []
    monkeypatch.setattr("emdb.Database.videos", lambda db: devices.append(db._choices.device) or [])
    cli("list"), cli("--device", "mps", "list"), cli("list", "--device", "cpu")
    assert devices == ["auto", "mps", "cpu"]
    assert "auto, cpu, cuda, mps" in cli("list", "--device", "tpu", code=2).err


def test_one_bad_file_fails_the_run_but_not_the_others(cli, db, video, tmp_path):
    (tmp_path / "bad\x1b[2J.mp4").write_text("not a video")
    printed = cli("ingest", tmp_path, code=1)
    assert r"bad\x1b[2J.mp4" in printed.err and "\x1b" not in printed.out + printed.err
    assert printed.err.startswith("emdb: ") and printed.err.count("emdb: ") == 1
    assert [video.video_id for video in db.videos()] == ["colours"]


def test_ingest_keeps_stdout_for_its_results_and_shows_a_forgotten_video(cli, monkeypatch):
    def ingest(*_, **__):
        print("(raylet) A worker died")
        return [Ingested("a.mp4", "ingested")]

    monkeypatch.setattr("emdb.Database.ingest", ingest)
    printed = cli("ingest", "a.mp4", "--json")
    assert json.loads(printed.out)[0]["video"] is None and "A worker died" in printed.err
    assert "(forgotten)" in cli("ingest", "a.mp4").out


def test_ask_and_search(cli, ingested):
    chosen = cli("ask", "colours", "Which colour?", "-o", "red", "-o", "blue", "--from", "0:13")
    assert chosen.out.startswith("B. blue\n") and "  colours 0:1" in chosen.out
    assert chosen.err.startswith("Looking at:") and "Looking at:" not in chosen.out

    answer = json.loads(cli("ask", "--all", "What is green?", "--json").out)
    assert {"answer", "choice", "confidence", "found", "evidence", "stats"} <= answer.keys()
    assert answer["evidence"][0]["video_id"] == "colours"
    explained = cli("ask", "colours", "What is green?", "--explain").out
    assert explained.startswith("plan") and "\nretrieve" in explained and answer["answer"] in explained

    [moment] = json.loads(cli("search", "green", "-k", "1", "--video", "col", "--json").out)
    assert 6 <= moment["time_s"] < 12
    assert cli("search", "green").out.splitlines()[1].startswith("colours")


def test_the_moments_are_on_stderr_before_the_model_is_asked(cli, ingested, capsys, monkeypatch):
    printed_before, generate = [], FakeLanguageModel.generate

    def noting(*arguments, **options):
        printed_before.append(capsys.readouterr())
        return generate(*arguments, **options)

    monkeypatch.setattr(FakeLanguageModel, "generate", noting)
    last = cli("ask", "colours", "What is on the green wall?")
    first, *later = printed_before
    assert first.err.splitlines()[:2] == ["Looking at:", "  colours 0:06-0:12"] and not first.out
    assert last.out.startswith("The scene is green.\n")
    assert "Looking at:" not in "".join(printed.err for printed in [*later, last])


def test_json_comes_with_no_moments_before_it(cli, ingested):
    printed = cli("ask", "colours", "What is on the green wall?", "--json")
    assert json.loads(printed.out)["found"] and not printed.err


@pytest.mark.parametrize("command", [("ask", "colours", "--questions"), ("search", "--queries")])
def test_a_bad_line_of_a_list_loses_no_other(cli, ingested, tmp_path, command):
    file = tmp_path / "list.txt"
    file.write_bytes(f"What is red?\r\n\r\n{'long ' * 5000}\r\n What is blue? ".encode("utf-16"))
    printed = cli(*command, file, "--json", code=1)
    values = [json.loads(line) for line in printed.out.splitlines()]
    assert ["error" in value for value in values] == [False, True, False]
    assert "list.txt, line 3" in printed.err


def test_chat_goes_on_after_a_bad_question(cli, ingested, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO(f"What is red?\n\n{'long ' * 5000}\nWhat is blue?\n"))
    printed = cli("chat", "colours")
    assert (printed.out.count("Confidence"), printed.err.count("emdb: ")) == (2, 1)


def test_eval(cli, video, tmp_path):
    qa = {"uid": 1, "question": "What is red?\n(A) red\n(B) purple", "answer": "A", "question_type": ["hue"]}
    file = tmp_path / "questions.jsonl"
    file.write_text("\n".join(json.dumps({"key": key, "qa": [qa]}) for key in ("colours", "absent")))
    command = ("eval", file, "--format", "lvbench", "--videos")
    video.with_suffix(".srt").write_text("not subtitles")
    (tmp_path / ".trash").mkdir()
    (tmp_path / ".trash" / "absent.mp4").write_text("hidden, so passed over")
    first = cli(*command, tmp_path, "--json")
    assert first.err.count("warning: ") == 1 and "colours.srt" in first.err
    report = json.loads(first.out)
    assert (report["accuracy"], report["total"], report["by_type"]["hue"]["correct"]) == (1, 1, 1)
    printed = cli(*command, tmp_path).out
    assert "Accuracy 100.0% (1 of 1; 95% interval 21-100%)" in printed
    assert "Could not find 1 video: absent" in printed and "Kept 1 answer" in printed
    (tmp_path / "empty").mkdir()
    assert "video not found (2)" in cli(*command, tmp_path / "empty", code=1).err


def test_shared_options_work_on_either_side_of_the_command(cli, monkeypatch):
    opened = []

    def database(path, **choices):
        opened.append((path, choices["profile"], choices["roles"]))
        return SimpleNamespace(videos=list, refresh_copies=list)

    monkeypatch.setattr("emdb.cli.options.Database", database)
    flags = ("--db", "here", "--profile", "cpu", "--role", "narrator=a/b", "--role", "detector=c=d")
    cli(*flags, "list")
    cli("list", *flags)
    cli("--db", "overridden", *flags[2:6], "list", *flags[:2], *flags[6:])
    assert opened == [("here", "cpu", {"narrator": "a/b", "detector": "c=d"})] * 3


@pytest.mark.parametrize(
    ("args", "code", "cause"),
    [
        (("ask", "colours"), 2, "QUESTION"),
        (("ask", "--all", "colours", "what?"), 2, "--all"),
        (("ask", "v", "what?", "--from", "1:75"), 2, "not a time"),
        (("ask", "v", "what?", "--from", "9", "--to", "3"), 2, "earlier than --from"),
        (("ask", "v", "what?", "--preset", "best"), 2, "top-k"),
        (("ingest", "v.mp4", "--only", "smell"), 2, "smell"),
        (("ask", "v", "what?", "-o", "red"), 2, "at least twice"),
        (("list", "--model", "m"), 2, "--server"),
        (("ingest", ""), 2, "empty"),
        (("search",), 2, "TEXT"),
        (("search", "x", "-k", "0"), 2, "-k"),
        (("--profile", "tpu", "list"), 2, "cpu"),
        (("list", "--role", "narrator"), 2, "ROLE=MODEL"),
        (("list", "--db", ""), 2, "empty"),
        (("list", "--\x1b[2J"), 2, r"\x1b"),
        (("ask", "nowhere", "what?"), 1, "nowhere"),
        (("search", "--queries", "missing.txt"), 1, "missing.txt"),
        (("sql", "SELEKT 1"), 1, "SELEKT"),
    ],
)
def test_a_mistake_gets_one_line(cli, args, code, cause):
    printed = cli(*args, code=code)
    assert not printed.out and printed.err.count("\n") == 1 and cause in printed.err


@pytest.mark.parametrize(
    ("error", "code", "message"),
    [
        (KeyboardInterrupt(), 130, ""),
        (OSError(28, "No space left on device"), 1, "emdb: No space left on device\n"),
        (KeyError("x"), 1, "emdb: unexpected KeyError: 'x' (set EMDB_DEBUG=1 to see where)\n"),
    ],
)
def test_no_failure_shows_a_traceback(cli, monkeypatch, error, code, message):
    def fail(db):
        raise error

    monkeypatch.delenv("EMDB_DEBUG", raising=False)
    monkeypatch.setattr("emdb.Database.videos", fail)
    assert cli("list", code=code).err == message


def test_version_and_help(cli):
    assert cli("--version").out.startswith("emdb 0.")
    assert "--questions" in cli("ask", "--help").out
    assert "Commands:" in cli(code=2).err


@pytest.mark.parametrize(
    ("args", "unwanted"),
    [
        (["--help"], {"torch", "numpy", "pyarrow", "rich"}),
        *(
            (args, {"torch", "av", "faiss", "lancedb", "duckdb"})
            for args in (
                ["list"],
                ["show", "colours"],
                ["transcript", "colours", "--json"],
                ["sql", "FROM frames"],
            )
        ),
    ],
)
def test_light_commands_import_nothing_heavy(ingested, cli, args, unwanted):
    cli("tag", "colours", "new")  # a command leaves copies of the tables
    command = [sys.executable, "-X", "importtime", "-m", "emdb", "--db", ingested.path, *args]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "emdb.cli" in imported and not imported & unwanted


@pytest.mark.parametrize("args", [["--version"], ["sql", "SELECT 1", "--format", "csv"]])
def test_a_closed_pipe_is_quiet(args):
    reader, writer = os.pipe()
    os.close(reader)
    finished = subprocess.run([sys.executable, "-m", "emdb", *args], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert finished.stderr == b""


def test_transcript(cli, video):
    cli("ingest", video, "--skip", "speech")
    assert "has not been read; ingest it with the speech stage" in cli("transcript", "colours", code=1).err
    video.with_suffix(".srt").write_text("1\n00:00:02,000 --> 00:00:04,500\nCafé & tea\n", "utf-8")
    cli("ingest", video)
    assert cli("transcript", "colours").out == "[0:02] Café & tea\n"
    assert cli("transcript", "colours", "--format", "vtt").out == (
        "WEBVTT\n\n00:00:02.000 --> 00:00:04.500\nCafé &amp; tea\n"
    )
    assert json.loads(cli("transcript", "colours", "--json").out) == [
        {"start_s": 2, "end_s": 4.5, "text": "Café & tea", "speaker": None}
    ]
    assert "--format" in cli("transcript", "colours", "--json", "--format", "srt", code=2).err


def test_the_transcript_of_a_silent_video_says_why_there_is_none(cli, ingested):
    printed = cli("transcript", "colours", "--format", "srt", code=1)
    assert (printed.out, printed.err) == (
        "",
        "emdb: colours has no speech: it has no sound, and it has no subtitles\n",
    )
    assert cli("transcript", "colours", "--json").out == "[]\n"


def test_tags_and_chapters_are_shown(cli, ingested):
    assert cli("tag", "colours", "Trip", "2024", "trip").out == "colours: 2024, Trip\n"
    assert json.loads(cli("tag", "colours", "TRIP", "--remove", "--json").out)["tags"] == ["2024"]
    assert "is not a tag" in cli("tag", "colours", " ", code=1).err
    outline = Outline("colours", 18, "Colours.", (Chapter(0, 18, "Three\ncolours", "They pass."),), "model")
    ingested._store.derived.save_outline(ingested.video("colours").content_hash, "key", outline)
    shown = cli("show", "colours").out
    assert "tags      2024\n" in shown and "chapters\n  0:00-0:18  Three colours\n" in shown


def test_sql_can_search(cli, ingested, fake_models):
    fake_models.calls.clear()
    cli("sql", "FROM tracks")
    assert not fake_models.calls
    query = "SELECT t.start_s, t.end_s FROM search('green', 1) s ASOF JOIN tracks t ON s.time_s >= t.start_s"
    assert cli("sql", query, "--format", "csv").out == "start_s,end_s\n6.0,12.0\n"
    assert cli("sql", "FROM search('green', 0)", code=1).err == "emdb: k must be from 1 to 1,000\n"


def test_remember_then_summary(cli, ingested, fake_models):
    assert "colours" in cli("remember", "--all").out
    fake_models.calls.clear()
    assert "The scene is" in cli("summary", "colours").out
    outline = json.loads(cli("summary", "colours", "--json").out)
    assert json.loads(cli("remember", "colours", "--json").out) == [outline]
    assert (outline["chapters"][0]["start_s"], outline["chapters"][-1]["end_s"]) == (0, 18)
    assert not fake_models.calls
    assert "--all" in cli("remember", code=2).err


def test_the_timeline_before_and_after_remember(cli, ingested, fake_models):
    fake_models.calls.clear()
    bare = cli("timeline", "colours", "--from", "7", "--to", "0:11")
    assert bare.out == "colours  0:07-0:11\n\n[2] 0:06-0:12\n    objects: square 1\n"
    assert "narratives and chapters" in bare.err and "emdb remember colours" in bare.err
    assert not fake_models.calls
    cli("remember", "colours")
    notes = cli("timeline", "colours", "--format", "markdown")
    assert "## Summary" in notes.out and "- Seen: The scene is green" in notes.out and not notes.err
    assert json.loads(cli("timeline", "colours", "--json").out)["episodes"][2]["start_s"] == 12
    assert "ends at 0:18" in cli("timeline", "colours", "--from", "5:00", code=1).err
    assert "earlier" in cli("timeline", "colours", "--from", "9", "--to", "3", code=2).err
    fake_models.calls.clear()
    cli("summary", "colours", "--redo")
    assert fake_models.calls["answerer"]


def test_chat_keeps_the_playhead_and_the_last_answer(cli, ingested, monkeypatch, plans):
    plans["And what happens after that?"] = ["after", "green"]
    monkeypatch.setattr(sys, "stdin", io.StringIO("@0:02\nWhat is happening here?\n@soon\n"))
    printed = cli("chat", "colours")
    assert printed.out.startswith("The scene is red.") and "not a time" in printed.err
    monkeypatch.setattr(sys, "stdin", io.StringIO("When is it green?\nAnd what happens after that?\n"))
    assert "\nThe scene is blue." in cli("chat", "colours").out


def test_filters_and_effort_reach_ask_and_search(cli, ingested, video):
    cli("tag", "colours", "trip")
    assert json.loads(cli("search", "green", "--tag", "trip", "--folder", video.parent, "--json").out)
    assert cli("search", "green", "--tag", "work", "--json").out == "[]\n"
    assert "filters" in cli("ask", "--all", "What is green?", "--tag", "work", code=1).err
    assert "go with --all" in cli("ask", "colours", "What is green?", "--tag", "trip", code=2).err
    assert "is green" in cli("ask", "--all", "What is green?", "--video", "col", "--effort", "low").out


def test_a_guess_and_a_weak_result_say_so(cli, ingested):
    assert "guess" in cli("ask", "colours", "What is on the purple wall?", "-o", "a", "-o", "b").out.lower()
    assert "weak" in cli("search", "purple").out
    assert "weak" not in cli("search", "green", "-k", "1").out
