"""Commands that put questions to the database."""

import contextlib
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from emdb.cli.options import (
    FROM,
    TO,
    VIDEO_HELP,
    Folder,
    Json,
    Only,
    Preset,
    Since,
    Skip,
    Tag,
    Until,
    Video,
    check_window,
    ingest_options,
)
from emdb.cli.render.answers import AnswerPrinter, print_moments
from emdb.cli.render.progress import ProgressDisplay
from emdb.cli.render.text import note, print_error, print_json, say
from emdb.config.limits import MAX_LIST_BYTES, MAX_RESULTS
from emdb.database import Database
from emdb.errors import EmdbError, InputError
from emdb.schemas.results import Answer
from emdb.text.timecodes import parse_time

Explain = Annotated[bool, typer.Option("--explain", help="Print each step on the way to the answer.")]
Effort = Annotated[
    Literal["low", "medium", "high"] | None,
    typer.Option(help="How much to spend on a question; else as emdb.toml says, else medium."),
]
Videos = Annotated[
    list[str] | None, typer.Option("--video", metavar="VIDEO", help="Only this video. Repeatable.")
]


def ask(
    db: Database,
    context: typer.Context,
    video: Annotated[str | None, typer.Argument(metavar="VIDEO", help=VIDEO_HELP)] = None,
    question: Annotated[str | None, typer.Argument(metavar="QUESTION", help="In quotes.")] = None,
    options: Annotated[
        list[str] | None,
        typer.Option("-o", "--option", metavar="TEXT", help="An answer to choose from. Repeatable."),
    ] = None,
    start_s: Annotated[float | None, FROM] = None,
    end_s: Annotated[float | None, TO] = None,
    whole_library: Annotated[bool, typer.Option("--all", help="Ask every video; name none.")] = False,
    videos: Videos = None,
    folder: Folder = None,
    tag: Tag = None,
    since: Since = None,
    until: Until = None,
    effort: Effort = None,
    questions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Answer one question a line, loading the models once.")
    ] = None,
    preset: Preset = "default",
    explain: Explain = False,
    as_json: Json = False,
) -> None:
    """Answer a question, with evidence."""
    words = [word for word in (video, question) if word is not None]
    if len(words) != (not whole_library) + (questions is None):
        context.fail("Give VIDEO or --all, and one QUESTION in quotes or --questions FILE.")
    if options and len(options) == 1:
        context.fail("Give -o at least twice, or not at all for an open answer.")
    check_window(start_s, end_s)
    filters = {"folder": folder, "tag": tag, "since": since, "until": until}
    is_dated = (since, until) != (None, None)
    if not whole_library and (
        videos or tag or folder is not None or (is_dated and not db.video(words[0]).is_stream)
    ):
        context.fail("--video, --folder, --tag, --since and --until go with --all.")
    scope = [db.video(name).video_id for name in (videos or () if whole_library else words[:1])]

    def answer(text: str) -> None:
        asked = {"options": options or (), "start_s": start_s, "end_s": end_s, "preset": preset}
        _answer(db, scope or None, text, explain=explain, as_json=as_json, effort=effort, **asked, **filters)

    if questions is None:
        answer(words[-1])
    else:
        _for_each_line(questions, answer, "question", as_json)


def chat(
    db: Database, video: Video, preset: Preset = "default", effort: Effort = None, explain: Explain = False
) -> None:
    """Ask one question after another.

    The models stay loaded, and a question may follow up the last. A time alone, as in @12:30, is what
    "this" and "now" then mean. Ctrl-C drops an answer and Ctrl-D leaves.
    """
    video_id = db.video(video).video_id
    note(f"Ask about {video_id}. Ctrl-D leaves.")
    last: Answer | None = None
    at_s: float | None = None
    for line in _typed_lines(f"{video_id}> "):
        try:
            if re.fullmatch(r"@\S+", line):
                at_s = parse_time(line[1:])
                continue
            asked = {"preset": preset, "effort": effort, "after": last, "at_s": at_s}
            last = _answer(db, [video_id], line, explain=explain, as_json=False, **asked)
        except EmdbError as error:
            print_error(str(error))
        except KeyboardInterrupt:
            if not sys.stdin.isatty():
                raise
        say()


def search(
    db: Database,
    context: typer.Context,
    text: Annotated[str | None, typer.Argument(metavar="TEXT", help="What to look for, in quotes.")] = None,
    image: Annotated[Path | None, typer.Option(metavar="FILE", help="An example picture.")] = None,
    videos: Videos = None,
    folder: Folder = None,
    tag: Tag = None,
    since: Since = None,
    until: Until = None,
    speaker: Annotated[str | None, typer.Option(metavar="NAME", help="Only what this person says.")] = None,
    k: Annotated[int, typer.Option("-k", min=1, max=MAX_RESULTS, metavar="N", help="How many moments.")] = 10,
    queries: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Run one search a line, loading the models once.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Find moments by words or by a picture."""
    if text is not None and queries is not None:
        context.fail("Give TEXT or --queries FILE, not both.")
    if text is None and queries is None and image is None:
        context.fail("Give TEXT, --image FILE or --queries FILE.")
    scope = [db.video(name).video_id for name in videos or ()]

    def find(words: str | None) -> None:
        moments = db.search(
            words,
            image=image,
            video=scope or None,
            k=k,
            folder=folder,
            tag=tag,
            since=since,
            until=until,
            speaker=speaker,
        )
        (print_json if as_json else print_moments)(moments)

    if queries is None:
        find(text)
    else:
        _for_each_line(queries, find, "query", as_json)


def evaluate(
    db: Database,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The benchmark's questions.")],
    format: Annotated[
        Literal["lvbench", "video-mme", "hourvideo", "egoschema"], typer.Option(help="The file's layout.")
    ],
    videos: Annotated[Path, typer.Option(metavar="DIR", help="The folder of the benchmark's videos.")],
    preset: Preset = "default",
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Ask only N questions, evenly spread.")
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Ask again what an earlier run answered.")] = False,
    only: Only = None,
    skip: Skip = None,
    as_json: Json = False,
) -> None:
    """Measure accuracy on a benchmark file.

    Ingests what is missing, and resumes after an interruption.
    """
    from emdb.cli.render.report import print_report
    from emdb.evaluate import evaluate

    reading = ingest_options(only=only, skip=skip)
    with ProgressDisplay() as display:
        report = evaluate(
            db,
            file,
            format,
            videos,
            preset=preset,
            limit=limit,
            fresh=fresh,
            only=reading.get("only"),
            skip=reading.get("skip"),
            on_progress=display.ingesting,
            on_question=display.asking,
        )
    (print_json if as_json else print_report)(report)
    if not report.total:
        reasons = ", ".join(f"{reason} ({count})" for reason, count in report.skipped_by_reason.items())
        raise InputError(f"no question of {file} could be asked of the videos in {videos}: {reasons}")
    if report.failed_videos:
        raise typer.Exit(1)


def _answer(
    db: Database, videos: list[str] | None, question: str, *, explain: bool, as_json: bool, **asked: Any
) -> Answer:
    if as_json:
        print_json(answer := db.ask(videos, question, **asked))
        return answer
    with AnswerPrinter(explain) as printer:
        answer = db.ask(
            videos, question, on_step=printer.step, on_text=printer.text, on_evidence=printer.moments, **asked
        )
        printer.finish(answer)
    return answer


def _for_each_line(file: Path, handle: Callable[[str], None], kind: str, as_json: bool) -> None:
    """A bad line gets an error in its place, so that the output still lines up with the file."""
    from emdb.text.files import read_text

    # Not splitlines, which also breaks at separators that editors show within a line.
    lines = [line.strip() for line in read_text(file.expanduser(), MAX_LIST_BYTES).split("\n")]
    if not any(lines):
        raise InputError(f"{file} is empty; write one {kind} a line")
    failed = False
    for number, line in enumerate(lines, start=1):
        if not line:
            continue
        if not as_json:
            say(f"> {line}")
        try:
            handle(line)
        except InputError as error:
            failed = True
            print_error(f"{file}, line {number}: {error}")
            if as_json:
                print_json({kind: line, "error": str(error)})
        if not as_json:
            say()
    if failed:
        raise typer.Exit(1)


def _typed_lines(prompt: str) -> Iterator[str]:
    typed = sys.stdin.isatty()
    if typed:
        with contextlib.suppress(ImportError):  # Windows has none
            import readline  # noqa: F401  (gives input() editing and history)
    with contextlib.suppress(EOFError):
        while (line := input(prompt if typed else "").strip()) not in ("exit", "quit"):
            if line:
                yield line
        return
    if typed:
        say()
