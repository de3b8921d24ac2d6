"""What the housekeeping commands print."""

import io
import shlex
import shutil
import sys
from collections.abc import Sequence

from emdb.cli.render.answers import print_evidence
from emdb.cli.render.tables import print_table
from emdb.cli.render.text import note, say, single_line
from emdb.schemas.results import Check, Ingested, Outline, Summary, Video, VideoTimeline
from emdb.text.timecodes import format_span, format_time


def print_ingested(outcomes: Sequence[Ingested]) -> None:
    rows = []
    for outcome in outcomes:
        video = outcome.video
        missing = "" if outcome.error else "(forgotten)"
        described = (video.video_id, format_time(video.duration_s)) if video else (missing, "")
        rows.append((outcome.outcome, *described, outcome.path))
    print_table(("outcome", "video", "length", "path"), rows)


def print_watched(outcome: Ingested) -> None:
    """One line per changed file."""
    if outcome.outcome != "unchanged":
        say(f"{outcome.outcome:<9}  {outcome.video.video_id if outcome.video else '-'}  {outcome.path}")


def print_forgotten(videos: Sequence[Video]) -> None:
    ids, them = ", ".join(video.video_id for video in videos), "it" if len(videos) == 1 else "them"
    say(f"Forgot {ids}. Run `emdb compact` to erase {them} from the disk.")


def print_videos(videos: Sequence[Video]) -> None:
    if not videos:
        note("No videos yet. Add some with `emdb ingest PATH`.")
        return
    print_table(
        ("video", "length", "size", "status", "path"),
        [
            (
                video.video_id,
                format_time(video.duration_s),
                _size(video),
                video.status + (", warning" if video.warnings else ""),
                video.path,
            )
            for video in videos
        ],
    )


def _size(video: Video) -> str:
    return f"{video.width}x{video.height}" if video.has_picture else "sound only"


def print_summary(summary: Summary) -> None:
    from emdb.library.selection import wall_clock

    video = summary.video
    sound = (", with sound" if video.has_audio else ", no sound") if video.has_picture else ""
    facts = {
        "video": video.video_id,
        "path": video.path,
        "length": f"{format_time(video.duration_s)}, {_size(video)}{sound}",
        "recorded": video.recorded_at and wall_clock(video.recorded_at).isoformat(" ", "minutes"),
        "kept from": video.kept_from_s and format_time(video.kept_from_s),
        "gaps": ", ".join(format_span(gap.start_s, gap.end_s) for gap in summary.gaps),
        "language": video.language,
        "tags": ", ".join(video.tags),
        "status": video.status,
        "warnings": "; ".join(warning.message for warning in video.warnings),
        "stages": ", ".join(video.stages),
        "rows": ", ".join(f"{view} {count:,}" for view, count in summary.row_counts.items()),
        "episodes": ", ".join(format_span(episode.start_s, episode.end_s) for episode in summary.episodes),
    }
    for label, fact in facts.items():
        if fact:
            say(f"{label:<10}{fact}")
    if summary.chapters:
        say("chapters")
    for chapter in summary.chapters:
        say(f"  {format_span(chapter.start_s, chapter.end_s)}  {single_line(chapter.title)}")
    if summary.memories:
        say("memories")
    for memory in summary.memories:
        print_evidence(memory)


def print_transcript(transcript: str, *, is_file: bool) -> None:
    """A redirected file is written as UTF-8 in any locale, and keeps its text-direction marks."""
    if is_file and not sys.stdout.isatty() and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
        sys.stdout.write(transcript)
    else:
        for line in transcript.splitlines():
            say(line)


def print_timeline(timeline: VideoTimeline, format: str) -> None:
    from emdb.query.timeline_formats import format_timeline

    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    print_transcript(format_timeline(timeline, format, width), is_file=format != "text")
    if timeline.missing:
        command = f"emdb remember {shlex.quote(timeline.video_id)}"
        note(f"There are {' and '.join(timeline.missing)} still to write. `{command}` writes them.")


def print_tags(video: Video) -> None:
    say(f"{video.video_id}: {', '.join(video.tags) or 'no tags'}")


def print_outline(outline: Outline) -> None:
    say(single_line(outline.summary))
    if len(outline.chapters) > 1:
        for chapter in outline.chapters:
            say()
            say(f"{format_span(chapter.start_s, chapter.end_s)}  {single_line(chapter.title)}")
            if chapter.summary not in ("", chapter.title):
                say(f"  {single_line(chapter.summary)}")


def print_remembered(outlines: Sequence[Outline]) -> None:
    if not outlines:
        note("No video has frames yet. Add some with `emdb ingest PATH`.")
        return
    rows = [
        (outline.video_id, format_time(outline.duration_s), str(len(outline.chapters)))
        for outline in outlines
    ]
    print_table(("video", "length", "chapters"), rows)


def print_checks(checks: Sequence[Check]) -> None:
    print_table(
        ("check", "state", "detail"),
        [(check.name, "ok" if check.ok else "PROBLEM", check.detail) for check in checks],
    )
