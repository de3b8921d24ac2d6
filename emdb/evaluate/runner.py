"""Find a benchmark's videos, ingest them and ask its questions."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from string import ascii_uppercase

from emdb.config.presets import preset_named
from emdb.config.profiles import ROLES
from emdb.database import Database, PathLike
from emdb.errors import InputError
from emdb.evaluate.formats import load, skip_reason_of
from emdb.evaluate.items import Item, Outcome, Prompt
from emdb.evaluate.journal import Journal
from emdb.evaluate.scoring import Report, grade, summarise
from emdb.media.finding.discover import find_videos
from emdb.schemas.results import Progress, Video
from emdb.text.files import real_path


def evaluate(
    db: Database,
    file: PathLike,
    format: str,
    videos: PathLike,
    *,
    preset: str = "default",
    limit: int | None = None,
    fresh: bool = False,
    only: str | Sequence[str] | None = None,
    skip: str | Sequence[str] | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    on_question: Callable[[int, int], None] | None = None,
) -> Report:
    """Score `preset` on the questions in `file`, whose videos lie under the folder `videos`.

    `only`, `skip` and `on_progress` go to ingest. `on_question` gets the number done and the number to ask.
    """
    if limit is not None and limit < 1:
        raise InputError("the limit must be at least 1")
    settings = preset_named(preset)
    items = load(Path(file).expanduser(), format)
    sources = _find_sources(db, Path(videos).expanduser())

    skipped = Counter(filter(None, map(skip_reason_of, items)))
    askable = [item for item in items if not skip_reason_of(item)]
    missing = [item.video_name for item in askable if item.video_name not in sources]
    skipped.update("video not found" for _ in missing)
    by_video = defaultdict(list)
    for item in _sample_evenly([item for item in askable if item.video_name in sources], limit):
        by_video[item.video_name].append(item)

    ready: list[tuple[Item, Video]] = []
    failed = {}
    for name, questions in by_video.items():
        source = sources[name]
        if isinstance(source, Path):
            [ingested] = db.ingest(source, only=only, skip=skip, on_progress=on_progress)
            if ingested.error or ingested.video is None:
                failed[name] = ingested.error or f"{name} was forgotten during its ingest"
                skipped["video could not be read"] += len(questions)
                continue
            source = ingested.video
        ready += [(item, source) for item in questions]

    models = [db.model_name(role) for role in ROLES]
    journal = Journal(db.path, repr((settings, models, version("emdb"))))
    earlier = [None if fresh else journal.earlier(video, item.prompt) for item, video in ready]
    done = resumed = len(ready) - earlier.count(None)
    report_progress = on_question or (lambda done, total: None)
    results = []
    for (item, video), outcome in zip(ready, earlier, strict=True):
        if outcome is None:
            report_progress(done, len(ready))
            done += 1
            try:
                outcome = _ask(db, video, item.prompt, preset)
            except (
                InputError
            ) as error:  # the question exceeds a limit; a failing model or disk stops the run instead
                skipped[str(error)] += 1
                continue
            journal.add(video, item.prompt, outcome)
        results.append(grade(item, video.video_id, outcome))
    if done > resumed:
        report_progress(done, len(ready))
    return summarise(results, preset, skipped, dict.fromkeys(missing), failed, resumed)


def _ask(db: Database, video: Video, prompt: Prompt, preset: str) -> Outcome:
    """Takes no labels, so none can reach the pipeline."""
    answer = db.ask(video.video_id, prompt.question, prompt.options, end_s=prompt.end_s, preset=preset)
    return Outcome(
        option_index=ascii_uppercase.index(answer.choice) if answer.choice else None,
        confidence=float(answer.confidence),
        found=bool(answer.found),
        frames=answer.stats.frames,
        memories_built=answer.stats.memories_built,
        memories_reused=answer.stats.memories_reused,
        seconds=answer.stats.seconds,
        spans=tuple((float(evidence.start_s), float(evidence.end_s)) for evidence in answer.evidence),
    )


def _find_sources(db: Database, folder: Path) -> dict[str, Path | Video]:
    """By file stem: the videos under `folder`, and those ingested from there and since deleted."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder; name the one that holds the benchmark's videos")
    sources: dict[str, Path | Video] = {
        real_path(video.path).stem: video
        for video in db.videos()
        if video.status == "ready" and real_path(video.path).resolve().is_relative_to(folder.resolve())
    }
    files = filter(Path.is_file, find_videos([folder]))
    # Of files with one stem, the shallowest wins, then an MP4.
    ranked = sorted(files, key=lambda path: (len(path.parts), path.suffix.lower() != ".mp4", path))
    return sources | {path.stem: path for path in reversed(ranked)}


def _sample_evenly(items: Sequence[Item], limit: int | None) -> Iterable[Item]:
    """Files are sorted by video or by type, so their first rows would be a biased sample."""
    if limit is None or limit >= len(items):
        return items
    return [items[(2 * index + 1) * len(items) // (2 * limit)] for index in range(limit)]
