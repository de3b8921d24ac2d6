"""Recall and precision of `extract`: python benchmarks/extraction.py FOLDER REEL [NAME...]

The recordings are made in FOLDER, and ingested into FOLDER/db. A meeting is a scripted transcript beside a
silent file, a screencast is a drawn terminal with subtitles, and a camera is a clip of the reel.
The true rows in data/extraction/truth.json are model-labelled. Each cell is a pattern, or null for a value
that the recording does not give. A row is right if every cell is, and a repeated row is wrong.
"""

import json
import re
import subprocess
import sys
import wave
from pathlib import Path

import av
from PIL import Image, ImageDraw, ImageFont

import emdb

DATA = Path(__file__).parent / "data" / "extraction"
WORDS_A_SECOND, TYPING_S, SCREEN_LINES = 2.5, 3, 12
STAGES = {"meeting": "speech", "screencast": "frames,speech,text", "camera": "frames,change,objects"}


def write_subtitles(path, cues):
    def clock(seconds):
        return f"00:{seconds // 60:02}:{seconds % 60:02},000"

    text = "\n".join(f"{clock(start_s)} --> {clock(end_s)}\n{words}\n" for start_s, end_s, words in cues)
    path.with_suffix(".srt").write_text(text)


def spoken_s(words):
    return round(len(words.split()) / WORDS_A_SECOND) + 1


def make_meeting(path):
    cues, at_s = [], 0
    for line in (DATA / f"{path.stem}.txt").read_text().splitlines():
        cues.append((at_s, at_s := at_s + spoken_s(line), line))
    write_subtitles(path, cues)
    with wave.open(str(path), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(2 * 8000 * at_s))


def make_screencast(path):
    font, cues, screen, seconds = ImageFont.truetype("DejaVuSansMono.ttf", 20), [], [], []
    for line in (DATA / f"{path.stem}.txt").read_text().splitlines():
        kind, text = line.split(" ", 1)
        if kind == "say":
            cues.append((len(seconds), len(seconds) + spoken_s(text), text))
        else:
            screen = [*screen, f"$ {text}" if kind == "type" else text][-SCREEN_LINES:]
        seconds += [screen] * {"say": spoken_s(text), "type": TYPING_S, "show": 1}[kind]
    write_subtitles(path, cues)
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate=1, width=854, height=480)
        for lines in seconds:
            picture = Image.new("RGB", (854, 480), "#1e1e1e")
            ImageDraw.Draw(picture).multiline_text((16, 16), "\n".join(lines), "#eeeeee", font, spacing=14)
            container.mux(stream.encode(av.VideoFrame.from_image(picture)))
        container.mux(stream.encode())


def ingest(db, folder, reel, name, truth):
    kind = "camera" if "reel_s" in truth else name.rpartition("-")[2]
    path = folder / f"{name}.{'wav' if kind == 'meeting' else 'mp4'}"
    if not path.exists() and kind == "camera":
        start_s, end_s = truth["reel_s"]
        cut = [
            "-ss",
            str(start_s),
            "-to",
            str(end_s),
            "-i",
            reel,
            "-an",
            "-preset",
            "ultrafast",
            "-crf",
            "18",
        ]
        subprocess.run(["ffmpeg", "-v", "error", *cut, path], check=True)
    elif not path.exists():
        (make_meeting if kind == "meeting" else make_screencast)(path)
    db.ingest(path, only=STAGES[kind])


def matches(cells, patterns):
    return all(
        cell is None if pattern is None else re.search(pattern, cell or "", re.IGNORECASE)
        for cell, pattern in zip(cells, patterns, strict=True)
    )


def score(db, name, truth):
    unfound = dict(enumerate(truth["rows"]))
    rows = db.extract(name, fields=truth["fields"]).to_pylist()
    for row in rows:
        _, start_s, end_s, *cells, _ = row.values()
        fitting = (
            number
            for number, patterns in unfound.items()
            if matches(cells, patterns) and ("at_s" not in truth or start_s <= truth["at_s"][number] <= end_s)
        )
        is_right = unfound.pop(next(fitting, None), None)
        print(f"  {'right' if is_right else 'WRONG'} {start_s:.0f}-{end_s:.0f} {cells}")
    for patterns in unfound.values():
        print(f"  MISSED {patterns}")
    right = len(truth["rows"]) - len(unfound)
    print(f"{name}: {right} of {len(truth['rows'])} true rows found, {right} of {len(rows)} rows true")


def main(folder, reel, *names):
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    db = emdb.open(folder / "db", profile="cpu")
    for name, truth in json.loads((DATA / "truth.json").read_text()).items():
        if name in names or not names:
            ingest(db, folder, reel, name, truth)
            score(db, name, truth)


if __name__ == "__main__":
    main(*sys.argv[1:])
