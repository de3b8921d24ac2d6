"""How search ranks pictures and words. Scores are log-odds, so that the two compare."""

# Pictures.
TOP_FRAMES = 32  # of a video, that are grouped into moments
LIBRARY_FRAMES = 500  # nearest frames of the library, whose videos a question then searches
VIDEOS_SEARCHED = 4  # of the library, for one question
VIDEOS_LISTED = 24  # likewise for "every time", by pictures and by words each
VIDEOS_CACHED = 8  # timelines kept in memory
HIT_MARGIN = 3.0  # a hit this far below the best is no rival to it
SAME_SCENE_SIMILARITY = 0.8  # cosine of two frames from one scene
SAME_VIEW_SIMILARITY = 0.9  # of two frames so alike that a model need check only one
SAME_FRAME_SIMILARITY = 0.985  # of two frames so alike that a model gains nothing from the second
EVEN_MATCH = -4.0  # a score that counts neither for nor against; video frames score below captioned photos
NO_PICTURE_MATCH = -20.0  # the score of every frame of a file with sound only: far below any real one
PAGE_WORDS = 8  # a frame with this much text is a page
PAGE_MARGIN = 4.0  # by which a frame with less must look more like a page than like a scene
PAGE_CONTRAST = 3.0  # above the video's usual frame, where a page's score is EVEN_MATCH

# Occurrences.
OCCURRENCE_MARGIN = 5.0  # below the best frame, where a frame stops being a candidate
OCCURRENCE_CONTRAST = 2.0  # above a video's usual frame; with less, the thing is always or never there
MENTION_GAP_S = 10.0  # mentions closer than this are one

# Words.
PASSAGE_WORDS = 70  # about half a minute of speech, or a slide: a whole thought
PASSAGE_PAUSE_S = 8.0  # a longer pause ends a passage
LINES_FETCHED = 40  # from each of full-text and vector search
PASSAGES_RERANKED = 16  # reranking is the cost
SCREENS_AT_ONCE = 2  # passages of screen text from one stretch, so that a scrolling page leaves room
SAME_PASSAGE_SHARE = 0.8  # of its words, for a screenful to repeat another
LITERAL_LOG_ODDS = 4.0  # for a text that holds every word of a query, and against one that holds none
BRIEF_SCREEN_PENALTY = 2.0  # for a screenful that is up for an instant; it falls to 0 at STEADY_SCREEN_S
STEADY_SCREEN_S = 10.0
FORMULA_PENALTY = 3.0  # for a screenful that is mostly figures and signs
SCREEN_HANDICAP = 2.5  # of a screenful, below the speech that goes with it
THINNED_SCREEN_BYTES = 240  # of a screenful in a timeline that is thinned: its heading and first lines

# Skimming, whose scores are cosines.
ROWS_SKIMMED = 40  # spoken lines and screenfuls, from each of full-text and vector search
LINES_SKIMMED = 400  # of those screenfuls, that are embedded
SKIMMED_LETTERS = 4  # a shorter line is a scrap
SKIM_WORDS_WEIGHT = 0.4  # for a line that holds every word of a wording
SLIDE_S = 4.0  # a screenful that is up for less is being passed over
SLIDE_LINES = 20  # one with more is a web page, a document or a program
SKIM_SLIDE_HANDICAP = 0.1  # of a slide's other lines, below its best
SKIM_GLIMPSE_PENALTY = 0.3  # for a line of a screenful that is no slide

# Where a conversation is.
FOCUS_BOOST = 3.0  # for a moment at the place that the last answer cited, or at the playhead
FOCUS_HALF_LIFE_S = 30.0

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
