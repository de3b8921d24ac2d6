"""How asking and search find and weigh evidence. Scores are log-odds, so that pictures and words compare."""

# The paper's.
CUE_WEIGHTS = (0.5, 0.3, 0.2)  # Eq. 1: question, object cue, scene cue; it gives none
EVENT_GAP_S = 3.0  # between events
EXPANSION_SCORE = 2.0  # the threshold on Eq. 2
EXPANSION_S = 3  # L_max
CUE_TOKENS = 16
JUDGEMENT_TOKENS = 32  # a reasoner's confidence, after its thinking
PAPER_ANSWER_TOKENS = 256

# Times that a question names.
INSTANT_S = 1.0  # "at 2:28" covers this much either side
EDGE_S = 10.0  # "at the start", "right after": how much that covers
SHORT_SPAN_S = 20.0  # a span no longer than this is one moment, and needs no search
BESIDE_S = 25.0  # how far "what happens next" reaches
JUST_SAID_S = 20.0  # before the playhead, that "this" may mean
NEAR_LEAN = 6.0  # toward the place that a follow-up or "at the end" points to
NEAR_S = 30.0  # half of that lean fades over this
EDGE_SHARE = 0.4  # of the video, beyond which nothing is "at the end" or "at the start"
NEAR_SHARE = 0.25  # and half over this share of the video, since credits come after "the end"

# Pictures.
TOP_FRAMES = 32  # of a video, that are grouped into moments
LIBRARY_FRAMES = 500  # nearest frames of the library, whose videos a question then searches
VIDEOS_SEARCHED = 4  # of the library, for one question
VIDEOS_LISTED = 24  # likewise for "every time", by pictures and by words each
VIDEOS_CACHED = 8  # timelines kept in memory
HIT_MARGIN = 3.0  # a hit this far below the best is no rival to it
RIVAL_MARGIN = 1.0  # one this close is looked at too, unless the best is sure
ENOUGH_CHANCE = 0.6  # that a moment shows the subject, to look no further
SURE_CHANCE = 0.9
SAME_SCENE_SIMILARITY = 0.8  # cosine of two frames from one scene
SAME_VIEW_SIMILARITY = 0.9  # of two frames so alike that the reasoner need judge only one
STAND_IN_SIMILARITY = 0.97  # of a frame that is encoded already, to be shown in place of another
SAME_FRAME_SIMILARITY = 0.985  # of two frames so alike that an answerer gains nothing from the second
UNCUT_LENIENCE = 2.5  # times HIT_MARGIN, before a take without a cut has left its subject
MATCH_WEIGHT = 0.5  # whether a thing is shown: the reasoner's log-odds, plus this much of the embedder's
EVEN_MATCH = -4.0  # the embedder's log-odds that count neither way; video frames score below captioned photos
NO_PICTURE_MATCH = -20.0  # what stands for those log-odds in a file of sound only: far below any real frame
NARRATIVE_LEAN = 3.0  # toward the frames of an episode whose narrative fits the question
NARRATIVES_RERANKED = 16
EVIDENCE_FRAMES = 3  # listed with each moment that is cited, beside its best
PAGE_WORDS = 8  # a frame with this much text is read, not looked at
PAGE_MARGIN = 4.0  # by which a frame must look more like a page than like a scene
PAGE_CONTRAST = 3.0  # above the video's usual frame, where a page counts neither way
UNSEEN_WEIGHT = 0.6  # of search's log-odds, for words and pages, which the reasoner is not shown

# Occurrences.
OCCURRENCE_MARGIN = 5.0  # below the best frame, where a frame stops being a candidate
ORDINAL_MARGIN = 1.5  # below the surest occurrence, where one stops counting towards "the second"
SURE_OCCURRENCE = 1.2  # one with this much support counts all the same
OCCURRENCE_CONTRAST = 2.0  # above a video's usual frame; with less, the thing is always or never there
OCCURRENCE_CHECKS = 4  # frames that the reasoner judges, for each round of the budget
MENTION_GAP_S = 10.0  # mentions closer than this are one
MAX_OCCURRENCES = 200  # in one answer

# Words.
PASSAGE_WORDS = 70  # about half a minute of speech, or a slide: a whole thought
PASSAGE_PAUSE_S = 8.0  # a longer pause ends a passage
LINES_FETCHED = 40  # from each of full-text and vector search
PASSAGES_RERANKED = 16  # reranking is the cost
SCREENS_AT_ONCE = 2  # passages of screen text from one stretch, so that a scrolling page leaves room
SAME_PASSAGE_SHARE = 0.8  # of its words, for a screenful to repeat another
LITERAL_LOG_ODDS = 4.0  # for a text that holds every word of a query, and against one that holds none
SPEECH_CONTEXT_S = 4.0  # the words around a moment that go with it
WORDS_LEAN = 3.0  # toward words when the question asks what is said or written, else toward pictures
SOURCE_LEAN = 2.0  # toward speech or screen text, where the question names one
TITLE_LEAN = 3.0  # toward a screenful with a line that the question repeats whole
TITLE_WORDS = 3  # a shorter line is repeated by chance
STEADY_LEAN = 2.0  # against a screenful that is up for an instant
SCREEN_HANDICAP = 2.5  # of a screenful, below the speech that goes with it
AGREEMENT_LEAN = 1.0  # toward a moment that both pictures and words point to
AGREEING = 3  # of the best of each
FOLLOW_UP_LEAN = 6.0  # toward the very passage that the earlier answer cited
ANCHOR_WEIGHT = 0.5  # of how well what comes next or before fits the anchor, for a subject of its own
OWN_SUBJECT_WORDS = 3  # with fewer, as in "what does the boy do after", the anchor alone says where
SCRIPT_LEAN = 3.0  # toward the question's script: words in another are not marked down for sharing none
QUOTE_WORDS = 45  # as much as a reader takes in at a glance
LIST_WORDS = 130
SUMMARY_WORDS = 220
LEAST_QUOTE_WORDS = 25  # of each item of a list
EARLIER_CHARS = 160  # of the answer that a question follows up
LEAST_NOTE_CHARS = 80  # a passage is not cut shorter for the answerer

# Whether evidence is what the question is about.
LOOSE_FIT = -2.2  # enough for a subject cut out of a longer question, which describes its moment loosely
GIVEN_FIT = 2.0  # of a moment that the user named by its time
STEPPED_FIT = 1.0  # at most, of what lies beside an anchor: the answer may be further off
REFUSED_FIT = -3.0  # of evidence in which a capable model finds no answer
SUREST_READING = 0.95  # the reader's chances above this tell passages apart no further
RERANK_WEIGHT = 0.35  # the reader's log-odds that a passage holds the answer, plus this much of search's
LEAN_WEIGHT = 0.5  # of where the question suggests looking, in choosing among what has been judged
EVEN_RERANK = -4.5  # search's log-odds that count neither way
EVEN_LISTED = -6.5  # likewise, for a passage to join a list
EVEN_OVERLAP = 0.55  # a passage with more of the telling words is quoted, though the reader finds nothing
OVERLAP_WEIGHT = 4.0
SURE_READING = 2.0  # with less support, a rival is quoted too
RIVAL_READING = 1.5  # below the best, at most
PAIR_WORDS = (36, 26)  # of those two quotes
HOPELESS_SCORE = -9.0  # by search; the reader finds a name in any list of names, and is not asked
LISTED_MARGIN = 1.5  # a list takes the passages that are within this of the best
READING_MARGIN = 6.0  # a passage this far below the best is not read
SETTLED_READING = 3.5  # no further passage is read after one this good
READABLE_SHARE = 0.9  # of a text's letters that must be Latin, for the reader
UNREAD_WEIGHT = 0.5  # of search's log-odds, for a passage that it cannot read
EVEN_UNREAD = -2.5
ECHOED_SHARE = 0.25  # of an answer's words, for a passage to be cited
CITED_EACH = 3  # passages and pictures

# Confidence, by how an answer was reached: (bias, weight of support, weight of certainty), in log-odds.
# Set by eye from a few answers of each kind, which are too few to fit; see docs/benchmarks.md.
CALIBRATION = {
    "read": (0.2, 0.35, 0.2),
    "quoted": (-0.4, 0.4, 0.0),
    "listed": (-1.0, 0.2, 0.0),
    "seen": (-1.8, 0.25, 0.15),
    "written": (0.0, 0.8, 0.0),
    "placed": (-0.6, 0.7, 0.2),
    "counted": (-0.5, 0.15, 0.3),
    "ranked": (0.0, 0.4, 0.5),
    "outlined": (-0.5, 0.5, 0.0),
    "chosen": (0.0, 0.0, 0.8),
    "led": (-1.0, 0.5, 0.9),
}
ABSENCE_CALIBRATION = (0.1, -0.65)  # bias, and weight of the best support, for "not found"
SUREST_SUPPORT = 6.0  # more support than this says no more

# `emdb search`.
PASSAGE_CANDIDATES = 12  # lines from each of full-text and vector search, then reranked
PASSAGE_GUESS = (-13.0, 12.0, 8.0)  # of a line's log-odds: bias, weight of shared words, weight of cosine
GUESS_MARGIN = 4.0  # a line that is guessed further below the best picture is not reranked
SEARCH_GAP_S = 3.0  # hits closer than this are one moment
SEARCH_FRAMES_EACH = 20  # frames fetched for each result wanted, since neighbours merge
MEMORY_HANDICAP = 7.0  # a narrative that fits every word ranks below a fair picture
IMAGE_SCALE = 40.0  # log-odds for each unit of cosine between two pictures
IMAGE_WORDS_WEIGHT = 3.0  # of words that come with an example picture; their cosines vary less
SCORE_SPREAD = 3.0  # softens log-odds into a result's score of 0 to 1
WEAK_LOG_ODDS = -5.0  # below this a result is more often wrong than right

# Counting.
COUNT_FRAMES = 36  # most frames searched for things that come and go
COUNT_FRAMES_AT_ONCE = 5  # frames whose median is the count of things seen together

# Options: how much each source counts; see query/answer/votes.py.
OPTION_ORDERS = 4  # small models favour some letters, so options are scored in up to this many orders
AGREED_CHANCE = 0.6  # of one option in the first two, to stop there; lower odds move a close vote
READER_ORDERS = 2
VOTE_WEIGHTS = {
    "answerer": 1.0,
    "reader": 0.7,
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

# A model that leads.
FIRST_SEARCH_FRAMES = 4  # shown with the first search, which spares most questions a round
RESULTS_EACH = 5  # passages and pictures that one search returns
LOOK_FRAMES = (4, 12)  # in one call: by default, and at most
CLOSE_SPAN_S = 60.0  # the longest span that is decoded from the source
RECALLED_EPISODES = 12  # in one call; of those that are missing, RECALL_BUILDS are built
RECALL_BUILDS = 2
CALLS_A_ROUND = 6
WASTED_ROUNDS = 2  # with only repeated or malformed calls, before the recipes take over
NOTES_SHOWN = 6  # of what earlier questions worked out
NOTE_CHARS = 600
QUOTED_SHARE = 0.7  # of a quote's words that a passage must hold, or the quote is dropped
DESCRIPTION_TOKENS = 80  # of a frame, for a model that cannot see
