from dataclasses import replace
from datetime import UTC, date, datetime

import pytest

import emdb
from emdb.library.selection import wall_clock
from tests.store.rows import hash_of, record_of

LIBRARY = {
    "beach": ("/videos/trips/2024/beach.mp4", "2024-05-17T23:30-07:00", ["Family", "sea"]),
    "boat": ("/videos/trips/boat.mp4", "2024-12-31T12:00Z", ["sea"]),
    "talk": ("/videos/trips-old/talk.mp4", "2023-02-01T09:00Z", []),
    "scan": ("/videos/scan.mp4", None, ["family"]),
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    db = emdb.open(tmp_path_factory.mktemp("library") / "db")
    for name, (path, recorded, tags) in LIBRARY.items():
        record, recorded_at = record_of(name), recorded and datetime.fromisoformat(recorded)
        db._store.ledger.put_record(
            replace(record, video=replace(record.video, path=path, recorded_at=recorded_at))
        )
        db.tag(name, tags)
    return db


@pytest.mark.parametrize(
    ("filters", "names"),
    [
        ({"video": "ta"}, "talk"),
        ({"video": ["talk", "scan"]}, "talk scan"),
        ({"folder": "/videos/trips"}, "beach boat"),
        ({"folder": "/videos/trips/../trips-old/"}, "talk"),
        ({"tag": "FAMILY"}, "beach scan"),
        ({"tag": ["family", "sea"]}, "beach"),
        ({"tag": "none such"}, ""),
        ({"since": "2024"}, "beach boat"),
        ({"until": "2024"}, "beach boat talk"),
        ({"since": "2024-05", "until": "2024-05"}, "beach"),
        ({"since": "2024-12", "until": "2024-12"}, "boat"),
        ({"since": date(2024, 5, 17), "until": date(2024, 5, 17)}, "beach"),  # the 18th in UTC
        ({"until": datetime(2024, 5, 18, 6, 0, tzinfo=UTC)}, "talk"),
        ({"since": "2024-05-17T23:31"}, "boat"),
        ({"video": ["beach", "talk", "scan"], "tag": "family", "until": "9999"}, "beach"),
    ],
)
def test_filters_narrow_the_library(library, time_zone, filters, names):
    time_zone("UTC")
    assert library._selected(**filters) == frozenset(map(hash_of, names.split()))


@pytest.mark.parametrize(
    ("zone", "filters", "names"),
    [
        ("America/Los_Angeles", {"since": "2024-12-31T03:59", "until": "2024-12-31T04:01"}, "boat"),
        ("America/Los_Angeles", {"since": "2024-12-31T11:00"}, ""),
        ("America/Los_Angeles", {"since": "2024-12-31T11:00Z"}, "boat"),
        ("Pacific/Auckland", {"since": "2025"}, "boat"),
        ("Pacific/Auckland", {"since": "2024-05-17", "until": "2024-05-17"}, "beach"),  # names its own zone
    ],
)
def test_a_date_without_a_zone_is_local(library, time_zone, zone, filters, names):
    time_zone(zone)
    assert library._selected(**filters) == frozenset(map(hash_of, names.split()))


def test_a_date_without_a_time_keeps_its_day(time_zone):
    time_zone("America/Los_Angeles")
    assert wall_clock(datetime(2024, 1, 1, tzinfo=UTC)).date() == date(2024, 1, 1)


def test_no_filter_is_the_whole_library(library):
    assert library._selected(None, None, None, None, None) is library._selected(tag=[]) is None
    assert library._selected([]) == frozenset()


def test_videos_without_a_date_are_left_out_with_a_warning(library, logged):
    library._selected(since="2030")
    assert "no recording date: 1 of 4" in logged[0] and "no video passes" in logged[1]


@pytest.mark.parametrize(
    ("filters", "cause"),
    [
        *(({"since": text}, "is not a date") for text in ("01/02/2024", "2024-13", "2024-02-30", "0000", "")),
        ({"since": "2024", "until": "2023-12"}, "earlier than since"),
        ({"tag": ""}, "is not a tag"),
        ({"tag": "x" * 101}, "is not a tag"),
        ({"tag": "bell\x07"}, "is not a tag"),
        ({"folder": ""}, "not the name of a folder"),
        ({"video": ["talk", "nope"]}, "no video 'nope'"),
    ],
)
def test_a_bad_filter_is_refused(library, filters, cause):
    with pytest.raises(emdb.InputError, match=cause):
        library._selected(**filters)


def test_sql_has_dates_as_instants_and_tags_as_lists(library):
    assert library.sql("SELECT recorded_at, tags FROM videos WHERE video_id = 'beach'").to_pylist() == [
        {"recorded_at": datetime(2024, 5, 18, 6, 30, tzinfo=UTC), "tags": ["Family", "sea"]}
    ]
