"""How a question's evidence is gathered and checked. What it may spend is in `budget.py`."""

# The first call.
PLAN_TOKENS = 48
PLAN_TEXTS = 5  # arguments of the call, at most
EARLIER_CHARS = 240  # of the answer that a question follows up

# What each tool reads.
INSTANT_S = 1.0  # "at 2:28" covers this much either side
EDGE_SHARE = 0.1  # of the video, that is its start or its end
LONGEST_EDGE_S = 60.0
BESIDE_S = 30.0  # of the timeline, after or before a moment
BESIDE_SEEN_S = 12.0  # of the pictures, likewise
NEXT_SCENE_S = 6.0  # likewise, where options are told apart by a glance
JUST_SAID_S = 20.0  # before the playhead, that "this" may mean
FOCUS_READ_S = 15.0  # past what the last answer cited, which a follow-up often asks for
SPEECH_CONTEXT_S = 4.0  # the words around a moment that go with it
PASSAGE_MARGIN = 7.0  # log-odds below the best passage, past which one is not worth its reading time
FOLLOW_UP_ROOM = 0.3  # times the budget's context, for what a follow-up adds to the last question's notes
NARRATIVES_READ = 2  # stored ones that match, beside the passages
HOPEFUL_PASSAGE = -6.0  # a score below which the best passages are passed over, for a skim of the whole
SKIM_ROOM = 0.6  # times the budget's context, for the lines of a second try
CONTENTS_ROOM = 0.45  # likewise for the screens' headings
LIST_ROOM = 1.75  # times the budget's context, for a list
OUTLINE_ROOM = 2.0  # likewise for the whole video, and times its frames
BESIDE_ROOM = 0.4  # likewise for the words beside a look
VIDEOS_OUTLINED = 4  # a larger library is searched instead
FIRST_FRAMES = 4  # looked at for the first call
LOOK_TOKENS = 32  # of the vision model's reply; it invents what comes after its first sentence
FIXED_VIEW_SIMILARITY = 0.88  # cosine to the usual frame, that nine in ten of a fixed camera's reach
OCCURRENCES_TOLD = 8  # times in an answer's text; its evidence has them all
MAX_OCCURRENCES = 200  # in one answer's evidence

# Whether a moment is what was sought. Support is in log-odds.
MATCH_WEIGHT = 0.5  # of search's score, beside a model's yes or no
READ_WEIGHT = 0.7  # of the language model's odds on the options, beside those of the frames
CHECKED_MARGIN = 4.0  # below the best picture, past which a passage is not checked
HOPELESS_PASSAGE = -9.0  # a score below which a passage is not read, unless it is the best
SURE_SUPPORT = 2.0  # no further moment is checked after one this good
LOOSE_SUPPORT = -3.0  # enough where the question only describes the moment loosely, on its way to asking more
AGREEMENT_BOOST = 1.0  # for a moment that both pictures and words point to
OCCURRENCE_CHECKS = 3  # times the budget's checks, for "every time"
COMPARED_MARGIN = 2.0  # below its best sighting, where a thing that is compared stops counting as seen
COVERAGE_MATCH_WEIGHT = 0.25  # of the best passage's score, beside the model's yes or no on coverage
EVEN_PASSAGE = -2.0  # a score that counts neither for nor against that
SKIM_PRIOR = -0.5  # log-odds that a second try covers the question
OUTLINE_PRIOR = 3.0  # likewise for the whole video, where a summary is asked for
LOCATED_CHANCE = 0.2  # that a time answers the question, below which what follows it is read
DOUBTED_TIME_LOG_ODDS = -0.1  # its coverage then: it is still the answer if nothing else is
COVERED_LOG_ODDS = 0.0  # that the notes answer the question; with less, the next source is tried
DOUBTFUL_LOG_ODDS = -2.0  # down to which an answer is still given, if its words are the video's own

# Citations.
MAX_MATCHED = 8  # entries that are cited for an answer's words
MATCHED_LETTERS = 6  # of the answer, that a further entry must account for
GROUNDED_SHARE = 0.4  # of a doubtful answer's new words that its evidence must hold
VOUCHED_SHARE = 0.7  # likewise, where the model thinks that the question is not covered
GROUNDED_WORDS = 3  # fewer new words than this are too few to judge
SHORT_WORD_LETTERS = 3  # a word no longer than this says little of where a sentence comes from
QUOTE_WORDS = 45  # as much as a reader takes in at a glance
QUOTED_SHARE = 0.7  # of a quote's words that a passage must hold, or the quote is dropped
EVIDENCE_FRAMES = 3  # listed with each moment that is cited, beside its best

# Confidence in log-odds, by what an answer rests on: (bias, weight of coverage, weight of support).
CALIBRATION = {
    # Fitted by benchmarks/fit_confidence.py.
    "read": (-0.77, 0.43, 0.43),
    "seen": (-2.27, 0.21, 0.49),
    "located": (-1.03, 0.27, 0.5),
    "chosen": (-0.88, 0.15, 0.59),
    "absent": (-0.86, -0.28, 0.0),
    # Not fitted.
    "cited": (-1.0, 1.0, 0.9),  # by the `answer` tool: the share of citations that stand, and its own odds
}
SUREST_LOG_ODDS = 6.0  # more than this says no more

# Rounds of tool calls.
RESULTS_EACH = 5  # passages and pictures that one search returns
LOOK_FRAMES = (4, 12)  # in one call: by default, and at most
CLOSE_SPAN_S = 60.0  # the longest span that is decoded from the source
RECALLED_EPISODES = 12  # in one call; of those that are missing, RECALL_BUILDS are built
RECALL_BUILDS = 2
CALLS_A_ROUND = 6
WASTED_ROUNDS = 2  # with no call that works, after which the model answers from the first notes
