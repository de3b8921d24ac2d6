import os
import shutil
import zipfile

import pytest
from PIL import Image

from emdb.errors import MediaError
from emdb.media.finding.discover import find_recordings, find_videos
from emdb.media.finding.fingerprint import content_hash
from tests.footage import make_sound, make_video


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


def names_found(folder):
    return [file.name for file in find_recordings([folder]).files]


def test_recordings_are_found_whatever_their_suffix(tmp_path):
    made = {
        "a.mpg": ["MOV001.MOD", "AVSEQ01.DAT"],
        "a.ts": ["MOV002.TOD", "show.rec"],
        "a.m2ts": ["00001.MTS", "00002.bdav"],
        "a.mp4": ["GS010001.360", "VID_00_001.insv", "no suffix"],
        "a.mkv": ["film.mk3d"],
        "a.h264": ["door.bin"],
        "a.mp3": ["call.mp3", "call 2.mpga"],
        "a.wav": ["call 3.bwf"],
    }
    (folder := tmp_path / "in").mkdir()
    for name, copies in made.items():
        is_sound = name in ("a.mp3", "a.wav")
        file = (
            make_sound(tmp_path / name, 1) if is_sound else make_video(tmp_path / name, [("red", 1)], fps=25)
        )
        for copy in copies:
            shutil.copy(file, folder / copy)
    assert names_found(folder) == sorted(copy for copies in made.values() for copy in copies)
    assert find_recordings([folder]).note is None


def test_what_is_passed_over_is_counted_in_one_line(db, tmp_path, logged):
    video = make_video(tmp_path / "in/GX010001.mp4", [("red", 1)])
    for name in ("GL010001.LRV", "next.mp4.part", ".hidden.mp4"):
        shutil.copy(video, video.with_name(name))
    for name in ("cover.jpg", "back.JPG"):
        Image.new("RGB", (8, 8)).save(video.with_name(name))
    with zipfile.ZipFile(video.with_name("backup.zip"), "w") as archive:
        archive.write(video)
    for name in ("go.mod", "GX010001.vtt", "another.vtt"):
        video.with_name(name).write_text("WEBVTT")
    assert [result.path for result in db.ingest(video.parent, only="speech")] == [str(video)]
    kinds = "2 .jpg, 1 hidden or system, 1 .lrv, 1 .vtt, 1 .zip, 1 .mod, 1 other"
    assert logged == [f"passed over {kinds}; name a file or folder to have it read"]


@pytest.mark.parametrize(
    ("video", "sound", "video_has_sound", "sound_s", "is_recording"),
    [
        ("talk.mp4", "Talk.wav", True, 1, False),
        ("talk.mp4", "talk.en.m4a", True, 1, False),
        ("GMT1_Recording_640x360.mp4", "GMT1_Recording.m4a", True, 1, False),
        ("video1234.mp4", "audio1234.m4a", True, 1, False),
        ("talk.mp4", "talk.wav", False, 1, True),
        ("talk.mp4", "talk.wav", True, 5, True),
        ("talk.mp4", "talk 2.wav", True, 1, True),
    ],
)
def test_a_videos_own_sound_is_no_recording(tmp_path, video, sound, video_has_sound, sound_s, is_recording):
    make_video(tmp_path / video, [("red", 1)], sound=video_has_sound)
    make_sound(tmp_path / sound, sound_s)
    assert set(names_found(tmp_path)) == ({video, sound} if is_recording else {video})
    assert len(find_recordings([tmp_path, tmp_path / sound]).files) == 2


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
