"""The switches of the one ask pipeline, the presets that set them, and how evidence is weighed."""

from dataclasses import dataclass, replace
from typing import Literal

from emdb.errors import InputError

CUE_WEIGHTS = (0.5, 0.3, 0.2)  # Eq. 1: question, object cue, scene cue; the paper gives none
EVENT_GAP_S = 3.0  # the paper's gap between events
EXPANSION_SCORE = 2.0  # the paper's threshold on Eq. 2
ENOUGH_CONFIDENCE = 0.6  # the paper's tau
NARRATIVE_TOKENS = 40  # a sentence or two; each token reads all the narrator's weights
CUE_TOKENS = 16
ANSWER_TOKENS = 96
CONTEXT_CHARS = 2_400  # memory text given to the answerer; fits a 4k-token server with its frames
INSTANT_S = 1.0  # "at 2:28" covers this much either side
EDGE_S = 10.0  # "at the start", "at the end", "right after": how much that covers
DETECTION_SCORE = 0.8  # weaker boxes make counts flicker
RELATED_OBJECTS = 3  # pairs grow as the square, so only the most prominent objects are related
COUNT_FRAMES = 36  # most frames searched for things that come and go
VIDEOS_CACHED = 8  # timelines kept in memory

# Retrieval and search. Scores are log-odds, so that pictures and words compare.
PASSAGE_CANDIDATES = 12  # taken from each of full-text and vector search, then reranked
HIT_MARGIN = 3.0  # a hit this far below the best is no rival to it
SAME_SCENE_SIMILARITY = 0.8  # cosine of two frames from one scene
SEARCH_GAP_S = 3.0  # hits closer than this are one moment
SEARCH_FRAMES_EACH = 20  # frames fetched for each result wanted, since neighbours merge
SPEECH_CONTEXT_S = 4.0  # the words around a hit that go with it


@dataclass(frozen=True)
class AskSettings:
    cues: Literal["rules", "model", "none"] = "rules"  # who splits the question into Eq. 1's cues
    planning: bool = True  # treat times, order, counting and the whole video each in its own way
    keyframes: Literal["retrieved", "uniform", "none"] = "retrieved"
    top_k: int = 32
    words: bool = True  # use speech and screen text
    expansion_frames: int = 3  # the paper's L_max
    snap: bool = True  # remember episodes rather than events, so that questions share memories
    memory_frames: int = 3
    narrative: bool = True
    relationships: bool = True
    judge: Literal["frames", "memory", "none"] = "frames"  # what the reasoner is shown
    max_depth: int = 0  # of splitting an event that does not suffice
    max_events: int | None = 3  # tried best first, until one suffices; None tries them all
    answer_frames: int = 8
    option_orders: int = 4  # small models favour some letters, so options are scored in several orders
    votes: bool = True  # weigh retrieval, words and detections with the answerer's choice


_PAPER = AskSettings(
    cues="model",
    planning=False,
    top_k=8,
    words=False,
    snap=False,
    memory_frames=16,
    judge="memory",
    max_depth=3,
    max_events=None,
    answer_frames=48,
    votes=False,
)
_NO_MEMORY = replace(_PAPER, expansion_frames=0, narrative=False, relationships=False, judge="none")
_TOP_K = replace(_NO_MEMORY, cues="none")

PRESETS = {
    "default": AskSettings(),
    "paper": _PAPER,
    "no-memory": _NO_MEMORY,
    "no-expansion": replace(_PAPER, expansion_frames=0),
    "no-narrative": replace(_PAPER, narrative=False),
    "no-relationships": replace(_PAPER, relationships=False),
    "no-reasoning": replace(_PAPER, judge="none"),
    "blind": replace(_TOP_K, keyframes="none"),
    "uniform": replace(_TOP_K, keyframes="uniform"),
    "top-k": _TOP_K,
}


def preset_named(name: str) -> AskSettings:
    if name not in PRESETS:
        raise InputError(f"no preset is called {name!r}; choose from {', '.join(PRESETS)}")
    return PRESETS[name]
