"""Guards the answers of the real models, on the demo's clips. Run it with `make quality`."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import emdb

CLIPS = Path(__file__).parents[1] / ".demo" / "videos"
SUBTITLES = """\
1
00:00:00,000 --> 00:00:05,000
Sunday's ride is cancelled, because the bridge is closed.

2
00:00:05,000 --> 00:00:10,000
Ines will order lights, locks and bells for 300 euros.
"""
ABSENT = None
# The video, what a right answer holds (words, or a second that it cites first), and two wordings.
CASES = [
    ("bikes", "bridge", "Why is the ride cancelled?", "how come they called off the ride"),
    ("bikes", r"^no\b|\bnot\b|cancel", "Is Sunday's ride going ahead?", "is the sunday ride still on"),
    ("bikes", "Sunday", "Which day's ride is cancelled?", "what day was the cancelled ride meant for"),
    ("bikes", "bridge", "What is closed?", "what did they say has been closed"),
    ("bikes", "Ines", "Who will order the lights?", "whose job is it to get the locks"),
    ("bikes", "lights.*locks.*bells", "What will Ines order?", "list the things being bought"),
    ("bikes", "300", "How much will the order cost?", "¿Cuánto cuesta el pedido?"),
    ("bikes", ABSENT, "Who won the Tour de France?", "what's the speed limit for mopeds"),
    ("bikes", 8.5, "At what time is a bicycle leaning on a wall?", "jump to the bike parked by the wall"),
    ("bigbuckbunny", "rabbit|bunny", "What animal comes out of the burrow?", "which animal is this"),
    ("bigbuckbunny", "green", "What colour is the grass?", "the grass, what color is it"),
    ("bigbuckbunny", ABSENT, "When does a fire engine appear?", "take me to the fire truck"),
]
MISSES_ALLOWED = 4  # of 24: a few answers flip with the processor's arithmetic

pytestmark = [
    pytest.mark.weights,
    pytest.mark.timeout(1800),
    pytest.mark.skipif(not CLIPS.exists(), reason="run `make .demo/videos`"),
]


def is_right(answer, expected):
    if expected is ABSENT or not answer.found:
        return expected is ABSENT and not answer.found
    if isinstance(expected, float):
        return answer.evidence[0].start_s - 1 <= expected <= answer.evidence[0].end_s + 1
    return bool(answer.evidence and re.search(expected, answer.answer, re.IGNORECASE))


def test_a_dozen_questions_are_answered_in_either_wording(tmp_path):
    clips = shutil.copytree(CLIPS, tmp_path / "clips")
    (clips / "bikes.srt").write_text(SUBTITLES)
    db = emdb.open(tmp_path / "db", profile="cpu")
    db.ingest(clips, only=["frames", "speech"])
    asked = [(video, expected, wording) for video, expected, *wordings in CASES for wording in wordings]

    def miss(case):
        video, expected, wording = case
        answer = db.ask(video, wording, effort="low")  # fewer frames, which are most of the time
        return None if is_right(answer, expected) else (wording, answer.answer)

    first = miss(asked[0])  # alone, so that the rest find the prompt's opening in the cache
    with ThreadPoolExecutor(12) as pool:  # questions that are asked together share each pass
        misses = list(filter(None, [first, *pool.map(miss, asked[1:])]))
    print(*misses, sep="\n")
    assert len(misses) <= MISSES_ALLOWED, misses
