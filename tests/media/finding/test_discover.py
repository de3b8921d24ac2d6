import os

import pytest
from PIL import Image

from emdb.errors import MediaError
from emdb.media.finding.discover import find_videos
from emdb.media.finding.fingerprint import content_hash


def test_a_folder_gives_its_videos_once_each_in_order(tmp_path):
    library = tmp_path / "library"
    for name in ("b.MP4", "a.mkv", "trip/c.mov", "a.srt", "._b.MP4", ".trash/d.mp4", "app.ts", "song.ogg"):
        (library / name).parent.mkdir(parents=True, exist_ok=True)
        (library / name).write_text("content")
    (tmp_path / "outside.mp4").write_text("content")
    red, blue = (Image.new("RGB", (8, 8), colour) for colour in ("red", "blue"))
    red.save(library / "still.gif")
    red.save(library / "moving.gif", save_all=True, append_images=[blue])
    os.mkfifo(library / "pipe.mp4")
    for link, target in {"trip/up": "..", "above": "..", "loop.mp4": "loop.mp4", "same.mp4": "b.MP4"}.items():
        (library / link).symlink_to(target)
    found = find_videos([library, library / "trip", library / "a.mkv"])
    assert found == [library / name for name in ("a.mkv", "b.MP4", "moving.gif", "trip/c.mov")]


@pytest.mark.parametrize(
    "folder", ["@eaDir/a.mp4", "#recycle", "trip/@Recycle", "$RECYCLE.BIN/S-1-5", "$Recycle.Bin", "__MACOSX"]
)
def test_thumbnails_and_deleted_files_are_passed_over_unless_their_folder_is_named(tmp_path, folder):
    kept, hidden = tmp_path / "@home/#1 recycled.mp4", tmp_path / folder / "b.mp4"
    for file in (kept, hidden):
        file.parent.mkdir(parents=True)
        file.write_text("content")
    assert find_videos([tmp_path]) == [kept]
    assert find_videos([tmp_path / folder]) == [hidden]


def test_a_linked_folder_is_followed(tmp_path):
    for name in ("library", "disk"):
        (tmp_path / name).mkdir()
    (tmp_path / "disk/a.mp4").write_text("content")
    (tmp_path / "library/disk").symlink_to("../disk")
    assert find_videos([tmp_path / "library"]) == [tmp_path / "library/disk/a.mp4"]


def test_a_named_file_is_included_whatever_it_is(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert find_videos(["missing.txt", ".hidden"]) == [tmp_path / "missing.txt", tmp_path / ".hidden"]


def test_the_hash_follows_every_byte_and_not_the_name(tmp_path):
    for name, middle in {"a": b"x", "b": b"x", "c": b"y"}.items():
        (tmp_path / name).write_bytes(bytes(10**6) + middle + bytes(10**6))
    assert content_hash(tmp_path / "a") == content_hash(tmp_path / "b") != content_hash(tmp_path / "c")


def test_a_pipe_is_not_hashed(tmp_path):
    os.mkfifo(tmp_path / "pipe.mp4")
    with pytest.raises(MediaError, match="pipe"):
        content_hash(tmp_path / "pipe.mp4")
