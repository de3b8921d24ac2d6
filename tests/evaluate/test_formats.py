"""Every row here is invented, in the shape of the published files."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from emdb import InputError
from emdb.evaluate.formats import load, skip_reason_of
from emdb.evaluate.items import Item, Labels, Prompt

QA = {
    "uid": 7,
    "question": "Who rings the bell (A) twice?\n(A) A baker\n(B) The café's\nowner",
    "answer": "B",
    "question_type": ["entity", "event"],
    "time_reference": "75:30-76:10",
}
LVBENCH_ITEM = Item(
    "7",
    "-bell",
    Prompt("Who rings the bell (A) twice?", ("A baker", "The café's\nowner")),
    Labels("B", ("entity", "event"), ((4530, 4570),)),
)


@pytest.fixture
def save(tmp_path):
    def save(value, name="questions.json"):
        (tmp_path / name).write_text(json.dumps(value), encoding="utf-8")
        return tmp_path / name

    return save


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "layout",
    [
        lambda row: f"{json.dumps(row, ensure_ascii=False)}\n" * 2,
        lambda row: f"\r\n{json.dumps(row)}\r\n\r\n{json.dumps(row)}",
        lambda row: json.dumps([row, row], indent=2),
    ],
)
def test_lvbench_reads_the_same_however_it_was_saved(tmp_path, layout, encoding):
    file = tmp_path / "questions.jsonl"
    file.write_bytes(layout({"key": "-bell", "qa": [QA]}).encode(encoding))
    assert load(file, "lvbench") == [LVBENCH_ITEM] * 2


@pytest.mark.parametrize(
    "change", [{"uid": "7"}, {"uid": 7.0}, {"answer": " (b)"}, {"time_reference": "1:15:30 - 1:16:10"}]
)
def test_lvbench_fields_may_be_spelled_otherwise(save, change):
    assert load(save({"key": "-bell", "qa": [QA | change]}), "lvbench") == [LVBENCH_ITEM]


@pytest.mark.parametrize("reference", [None, "None", "", "00:15-", "00:15-None", "02:00-01:00", "1:75-2:00"])
def test_a_malformed_time_costs_only_the_time(save, reference):
    [item] = load(save({"key": "v", "qa": [QA | {"time_reference": reference}]}), "lvbench")
    assert (item.labels.spans, item.prompt, skip_reason_of(item)) == ((), LVBENCH_ITEM.prompt, None)


@pytest.mark.parametrize(
    ("change", "skip_reason"),
    [
        ({"answer": None}, "no public answer"),
        ({"answer": "C"}, "the answer names no option"),
        ({"answer": "AB"}, "the answer names no option"),
        ({"question": "Who?"}, "no options to choose from"),
        ({"question": "Who?\n(B) Him\n(A) Her"}, "options are not lettered in order"),
    ],
)
def test_questions_that_cannot_be_scored_say_why(save, change, skip_reason):
    [item] = load(save({"key": "v", "qa": [QA | change]}), "lvbench")
    assert skip_reason_of(item) == skip_reason


def test_video_mme(tmp_path):
    row = {
        "video_id": "001",
        "videoID": "aB_c",
        "question_id": "001-2",
        "duration": "long",
        "task_type": "OCR",
        "question": "Whose name is on the door?",
        "options": ["A. A. Milne", "B. C. S. Lewis"],
        "answer": "B",
    }
    pq.write_table(pa.Table.from_pylist([row]), tmp_path / "test.parquet")
    assert load(tmp_path / "test.parquet", "video-mme") == [
        Item(
            "001-2",
            "aB_c",
            Prompt("Whose name is on the door?", ("A. Milne", "C. S. Lewis")),
            Labels("B", ("OCR",), duration="long"),
        )
    ]


def test_hourvideo_cuts_only_predictive_questions_and_skips_pictures(save):
    options = {f"answer_{number}": f"room {number}" for number in range(1, 6)}
    row = {"qid": "q", "question": "Where?", "correct_answer_label": "E", "relevant_timestamps": "00:46:30"}
    rows = [
        row | options | {"task": "perception/tracking"},
        row | options | {"task": "reasoning/predictive"},
        row | options | {"task": "reasoning/predictive", "relevant_timestamps": ""},
        row | options | {"task": "reasoning/spatial/layout"},
    ]
    file = save({"walk": {"video_metadata": {}, "benchmark_dataset": rows}})
    recall, predictive, uncut, pictured = load(file, "hourvideo")
    assert recall.prompt == Prompt("Where?", tuple(options.values()), end_s=None)
    assert recall.labels == Labels("E", ("perception/tracking",), ((2790, 2790),))
    assert (predictive.video_name, predictive.prompt.end_s, predictive.labels.spans) == ("walk", 2790, ())
    assert skip_reason_of(uncut) == "no time to cut the video at"
    assert skip_reason_of(pictured) == "options are images"


def test_egoschema_joins_the_answers_beside_it(save):
    options = {f"option {index}": f"way {index}" for index in range(5)}
    file = save([{"q_uid": uid, "question": "How?", **options} for uid in ("first", "last", "hidden")])
    with pytest.raises(InputError, match=r"put subset_answers\.json beside"):
        load(file, "egoschema")
    save({"first": 0, "last": 4}, "subset_answers.json")
    first, last, hidden = load(file, "egoschema")
    assert first == Item("first", "first", Prompt("How?", tuple(options.values())), Labels("A"))
    assert last.labels.answer == "E"
    assert skip_reason_of(hidden) == "no public answer"


@pytest.mark.parametrize(
    ("text", "format", "message"),
    [
        ("", "lvbench", "holds no questions"),
        ('\n{"key": "v", "qa": []}\n{"key": ', "lvbench", "not valid JSON.*line 3"),
        pytest.param("[" * 100_000, "lvbench", "not valid JSON", id="deep"),
        ("[1]", "lvbench", "row 1 is not an object"),
        ('{"key": "v", "qa": [{"uid": 1}]}', "lvbench", "row 1, question 1 has no 'question'"),
        ('{"key": "v", "qa": [{"question": {}}]}', "lvbench", "'question' should be text"),
        ('{"key": "v", "qa": []}', "hourvideo", "video 'key' is not an object"),
        ('{"key": "v", "qa": []}', "video-mme", "as Parquet"),
        ("{}", "other", "choose from lvbench"),
    ],
)
def test_a_bad_file_is_refused_by_cause(tmp_path, text, format, message):
    (tmp_path / "file").write_text(text)
    with pytest.raises(InputError, match=message):
        load(tmp_path / "file", format)
