"""One loader for each benchmark's file."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from string import ascii_uppercase

from emdb.errors import InputError
from emdb.evaluate.items import Item, Labels, Prompt, Span
from emdb.evaluate.rows import Row, json_rows, parquet_rows
from emdb.text.timecodes import parse_time

_OPTION_LINE = re.compile(r"^[^\S\n]*\(([A-Z])\)", re.MULTILINE)
_IMAGE_TASKS = {
    "navigation/object_retrieval_image",
    "navigation/room_to_room_image",
    "reasoning/spatial/layout",
}


def _lvbench(file: Path) -> Iterator[Item]:
    for video in json_rows(file):
        for row in video.rows("qa"):
            question, *lettered = _OPTION_LINE.split(re.sub(r"\r\n?", "\n", row.text("question")))
            in_order = ascii_uppercase.startswith("".join(lettered[::2]))
            yield Item(
                row.text("uid"),
                video.text("key"),
                Prompt(question.strip(), tuple(option.strip() for option in lettered[1::2])),
                Labels(
                    _letter(row.optional("answer")),
                    row.texts("question_type"),
                    _spans(row.texts("time_reference")),
                ),
                None if in_order else "options are not lettered in order",
            )


def _video_mme(file: Path) -> Iterator[Item]:
    for row in parquet_rows(file):
        # Only an option's own letter goes, so that "C. S. Lewis" in second place stays whole.
        options = (
            str(option).strip().removeprefix(f"{chr(ord('A') + index)}.").strip()
            for index, option in enumerate(row.values("options"))
        )
        yield Item(
            row.text("question_id"),
            row.text("videoID"),
            Prompt(row.text("question"), tuple(options)),
            Labels(
                _letter(row.optional("answer")),
                row.texts("task_type"),
                duration=row.optional("duration") or None,
            ),
        )


def _hourvideo(file: Path) -> Iterator[Item]:
    for videos in json_rows(file):
        for name, video in videos.fields.items():
            for row in Row.of(f"{file}, video {name!r}", video).rows("benchmark_dataset"):
                yield _hourvideo_item(name, row)


def _hourvideo_item(video_name: str, row: Row) -> Item:
    task = row.text("task")
    spans = _spans(row.texts("relevant_timestamps"))
    end_s = None
    skip_reason = "options are images" if task in _IMAGE_TASKS else None
    if task == "reasoning/predictive":
        # Here the time is where the video must stop, not where the answer is.
        end_s, spans = min((start_s for start_s, _ in spans), default=None), ()
        if end_s is None:
            skip_reason = "no time to cut the video at"
    return Item(
        row.text("qid"),
        video_name,
        Prompt(row.text("question"), row.numbered("answer_", 1), end_s),
        Labels(_letter(row.optional("correct_answer_label")), (task,), spans),
        skip_reason,
    )


def _egoschema(file: Path) -> Iterator[Item]:
    rows = json_rows(file)
    letters = {str(index): letter for index, letter in enumerate(ascii_uppercase)}
    answers_file = file.with_name("subset_answers.json")
    if not answers_file.exists():
        raise InputError(f"EgoSchema's answers are missing; put subset_answers.json beside {file}")
    indexes = {uid: row.optional(uid) for row in json_rows(answers_file) for uid in row.fields}
    for row in rows:
        uid = row.text("q_uid")
        index = indexes.get(uid, "")
        yield Item(
            uid,
            uid,
            Prompt(row.text("question"), row.numbered("option ", 0)),
            Labels(letters.get(index, index)),
        )


LOADERS: dict[str, Callable[[Path], Iterator[Item]]] = {
    "lvbench": _lvbench,
    "video-mme": _video_mme,
    "hourvideo": _hourvideo,
    "egoschema": _egoschema,
}


def load(file: Path, format: str) -> list[Item]:
    if format not in LOADERS:
        raise InputError(f"{format!r} is not a benchmark format; choose from {', '.join(LOADERS)}")
    items = list(LOADERS[format](file))
    if not items:
        raise InputError(f"{file} holds no questions")
    return items


def skip_reason_of(item: Item) -> str | None:
    """Why a question cannot be asked and scored, if it cannot."""
    if item.skip_reason:
        return item.skip_reason
    if not item.labels.answer:
        return "no public answer"
    if len(item.prompt.options) < 2:
        return "no options to choose from"
    if item.labels.answer not in set(ascii_uppercase[: len(item.prompt.options)]):
        return "the answer names no option"
    return None


def _letter(answer: str) -> str:
    return answer.strip("(). ").upper()


def _spans(references: tuple[str, ...]) -> tuple[Span, ...]:
    """Times such as `75:30-76:10` or `00:46:30`. Malformed ones are left out."""
    spans = []
    for reference in re.split(r"[,;\n]", ",".join(references)):
        try:
            times_s = [parse_time(time.strip("[]'\" ")) for time in re.split("[-\u2013\u2014~]", reference)]
        except InputError:
            continue
        if len(times_s) <= 2 and times_s[0] <= times_s[-1]:
            spans.append((times_s[0], times_s[-1]))
    return tuple(spans)
