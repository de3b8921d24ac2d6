import os
import unicodedata

import pytest

from emdb.errors import InputError
from emdb.library.naming import find_record, new_id
from emdb.schemas.footage import VideoRecord
from emdb.schemas.results import Video
from tests.footage import make_video

DECOMPOSED = unicodedata.normalize("NFD", "Café Noël")
LIBRARY = {
    "img-0001": "/cam/a/IMG_0001.MOV",
    "img-0001-2": "/cam/b/IMG_0001.MOV",
    "img-0002": "/cam/a/IMG_0002.MOV",
    "café-noël": f"/home/{DECOMPOSED}.mp4",
    "नमस-त": "/home/नमस्ते.mp4",
    "हिन्दी": "/home/हिन्दी.mp4",
    "talk-v1-2": "/home/Talk v1.2.mp4",
    "caf": "/home/caf\\udce9.mp4",
}
RECORDS = [
    VideoRecord(Video(video_id, path, video_id, 1, 1, 1, False, "ready"), 0, 0)
    for video_id, path in LIBRARY.items()
]


@pytest.mark.parametrize(
    ("stem", "video_id"),
    [
        ("नमस्ते", "नमस्ते"),
        ("வணக்கம் 2", "வணக்கம்-2"),
        ("สวัสดี", "สวัสดี"),
        (DECOMPOSED, "café-noël"),
        ("I ❤️ it_", "i-it"),
    ],
)
def test_an_id_keeps_combining_marks(stem, video_id):
    assert new_id(stem, ()) == video_id


@pytest.mark.parametrize(
    ("name", "video_id"),
    [
        *((name, "img-0002") for name in ("IMG_0002", "IMG_0002.MOV", "img_0002.mov", "IMG-0002")),
        *((name, "café-noël") for name in ("Café Noël", DECOMPOSED, "/home/Café Noël.mp4", "cafe\u0301")),
        ("img-0001", "img-0001"),
        ("b/IMG_0001", "img-0001-2"),
        ("नमस्ते", "नमस-त"),
        ("नमस-त", "नमस-त"),
        ("Talk v1.2", "talk-v1-2"),
        (os.fsdecode(b"caf\xe9.mp4"), "caf"),
    ],
)
def test_a_video_is_known_as_its_file_is(name, video_id):
    assert find_record(RECORDS, name).video.video_id == video_id


def test_a_name_that_two_share_or_another_file_has_is_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="could be img-0001, img-0001-2"):
        find_record(RECORDS, "IMG_0001")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "IMG_0002.MOV").write_text("another camera's")
    for name in ("IMG_0002.MOV", "c/IMG_0002", "IMG_0002/", ".", "MOV"):
        with pytest.raises(InputError, match="no video"):
            find_record(RECORDS, name)


def test_a_name_that_is_not_utf_8_is_clipped_and_not_hashed_again(db, video, tmp_path, monkeypatch):
    folder = tmp_path / os.fsdecode(b"d\xe9j\xe0")
    folder.mkdir()
    file = video.rename(folder / os.fsdecode(b"caf\xe9.mp4"))
    db.ingest(folder, only="frames")
    monkeypatch.setattr("emdb.ingest.inventory.content_hash", lambda _: pytest.fail("hashed"))
    assert db.ingest(folder, only="frames")[0].outcome == "unchanged"
    assert db.source("caf") == file
    assert db.clip(file, 1, 2, folder / os.fsdecode(b"\xff.mp4")).stat().st_size
    assert [video.video_id for video in db.forget(folder)] == ["caf"]


@pytest.mark.parametrize("name", ["\uff0e", "\u2024", "\uff0e\uff0f"])
def test_a_name_that_folds_to_a_dot_names_no_video(name):
    with pytest.raises(InputError, match="no video"):
        find_record(RECORDS, name)


def test_forget_takes_many_videos_or_a_folder_and_all_or_none(db, tmp_path, monkeypatch):
    names = {"cam/cam_1": "red", "cam/deep/b": "green", "cam2/c": "blue", "d": "cyan", "e": "gray"}
    db.ingest([make_video(tmp_path / f"{n}.mp4", [(c, 1)]) for n, c in names.items()], only="speech")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="no video 'nothing'"):
        db.forget("d", "nothing")
    for root in ("/", "//", "/.", "../" * len(tmp_path.parts)):
        with pytest.raises(InputError, match="root of the file system"):
            db.forget(root)
    with pytest.raises(InputError, match="cam-1 or a folder"):
        db.forget("cam")
    assert [video.video_id for video in db.forget("cam/")] == ["b", "cam-1"]
    assert [video.video_id for video in db.forget("d", ["e", "d.mp4"])] == ["d", "e"]
    assert [video.video_id for video in db.forget(video="c")] == ["c"]
    assert not db.videos() and (tmp_path / "d.mp4").exists()
