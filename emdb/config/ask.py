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
COUNT_FRAMES_AT_ONCE = 5  # frames whose median is the count of things seen together
LIBRARY_FRAMES = 500  # nearest frames of the library, whose videos a question then searches
VIDEOS_SEARCHED = 4  # of the library, for one question
VIDEOS_CACHED = 8  # timelines kept in memory

# Retrieval and search. Scores are log-odds, so that pictures and words compare.
PASSAGE_CANDIDATES = 12  # taken from each of full-text and vector search, then reranked
PASSAGES_RERANKED = 36  # at most, for one question
LITERAL_LOG_ODDS = 10.0  # for a text that holds every word of a query, and against one that holds none
LEAST_COVERAGE = 0.25  # of its words, before a question about pictures weighs a passage
HIT_MARGIN = 3.0  # a hit this far below the best is no rival to it
RIVAL_MARGIN = 1.0  # one this close is looked at too, unless the best is sure
SURE_CONFIDENCE = 0.9
SAME_SCENE_SIMILARITY = 0.8  # cosine of two frames from one scene
SAME_VIEW_SIMILARITY = 0.9  # of two frames so alike that the reasoner need judge only one
UNCUT_LENIENCE = 2.5  # times HIT_MARGIN, before a take without a cut has left its subject
SEARCH_GAP_S = 3.0  # hits closer than this are one moment
SEARCH_FRAMES_EACH = 20  # frames fetched for each result wanted, since neighbours merge
SPEECH_CONTEXT_S = 4.0  # the words around a hit that go with it
WORDS_LEAN = 3.0  # toward words when the question asks what is said or written, else toward pictures
MEMORY_HANDICAP = 9.0  # a narrative that fits every word ranks below a fair picture
IMAGE_SCALE = 40.0  # log-odds for each unit of cosine between two pictures
IMAGE_WORDS_WEIGHT = 3.0  # of words that come with an example picture; their cosines vary less
SCORE_SPREAD = 3.0  # softens log-odds into a result's score of 0 to 1

# Whether a thing is shown: the reasoner's log-odds, plus this much of the embedder's.
MATCH_WEIGHT = 0.5
EVEN_MATCH = -4.0  # the embedder's log-odds that count neither way; video frames score below captioned photos
UNCHECKED_CONFIDENCE = 0.6  # of an event that was chosen by its time, or with no reasoner
FOUND_CONFIDENCE = 0.5
LOOSELY_FOUND_CONFIDENCE = 0.1  # for a subject cut out of a longer question

# How much each source counts toward an option; see query/votes.py.
VOTE_WEIGHTS = {
    "answerer": 1.0,
    "pictures": 0.5,
    "scene": 1.0,
    "quoted": 3.0,
    "meant": 0.3,
    "count": 2.0,
    "timeline": 1.0,
    "found": 1.0,
    "time": 2.0,
}
DURATION_POWER = 3.0  # twice the screen time gives an option eight times the odds
OUTVOTED_WEIGHT = 0.3  # the answerer's, where the timeline votes


@dataclass(frozen=True)
class AskSettings:
    cues: Literal["rules", "model", "none"] = "rules"  # who splits the question into Eq. 1's cues
    planning: bool = True  # treat times, order, counting and the whole video each in its own way
    keyframes: Literal["retrieved", "uniform", "none"] = "retrieved"
    top_k: int = 32
    words: bool = True  # use speech and screen text
    expansion_frames: int = 3  # the paper's L_max
    snap: bool = True  # remember episodes rather than events, so that questions share memories
    snap_depth: int = 1  # deeper nodes fit an event closer, but are met again less often
    memory_frames: int = 3
    narrative: bool = True
    relationships: bool = True
    judge: Literal["frames", "memory", "none"] = "frames"  # what the reasoner is shown
    max_depth: int = 0  # of splitting an event that does not suffice
    max_events: int | None = 4  # tried best first, until one suffices; None tries them all
    nearest_events: int = 2  # kept when none suffices
    answer_frames: int = 6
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
    nearest_events=1,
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
