"""Episodes' narratives, chapters and summaries."""

NARRATIVE_TOKENS = 160
CAPTION_TOKENS = 36  # one sentence of a small narrator's, whose later ones are invented
CAPTION_MARGIN = 3.0  # log-odds below the best of its episode, where the embedder takes a caption for wrong
NEW_CAPTION_SHARE = 0.4  # of its words, that a caption must add to tell of a change
CAST_MATCH = -5.0  # log-odds, for a frame to count as one of the animal that fits it best
CAST_RATIO = 5  # times as many such frames, for an animal to lend its name to a rarer one
CAST_MARGIN = 1.5  # log-odds by which it may fit a frame less well than the captioned animal does
NARRATIVE_FRAMES = 3  # at most, unless the narrator's budget lets it see more at once
NARRATIVE_FRAME_S = 5.0  # of video for each frame, which keeps narrating faster than playing on two cores
NARRATED_AT_ONCE = 8  # between saves; a batch reads the narrator's weights once a token
EPISODE_TOKENS = 64  # of the language model's narrative
EPISODE_WORDS_BYTES = 900  # of speech and screen text that it is told from
RETOLD_SHARE = 0.6  # of a sentence's words that its sources must hold, where those are only what was seen
PARAPHRASE_SHARE = 0.35  # likewise where it sums up speech or text, in words of its own
WORD_REPEATS = 5  # in one sentence, past which the model is stuck
SHORT_EPISODE_S = 10.0  # a shorter one joins the neighbour that it resembles, to have a story to tell
RELATED_SIMILARITY = 0.65  # cosine of two shots of one place and cast
STILL_EPISODE_S = 120.0  # one view under speech or text is narrated once for this long

DETECTION_SCORE = 0.8  # weaker boxes make counts flicker
RELATED_OBJECTS = 3  # pairs grow as the square, so only the most prominent objects are related

MIN_CHAPTER_S = 7.0  # a slide that is up for less is being passed over
SOUND_STEP_S = 5.0  # between the places where a chapter of sound only may start
WORDS_LINGER_S = 5.0  # a pause no longer than this belongs to the words before it
LEAST_VARIANCE = 0.05  # of unit vectors; less is noise, as from a fixed camera, and is not magnified
CHAPTERS_AT_TEN_MINUTES = 10  # at most; the number grows with the root of the length
MIN_CHAPTER_CONTRAST = 0.015  # share of one source's variety that a boundary must explain, at ten minutes
CONTRAST_POWER = 0.6  # below 1, so that the credits' sharp changes do not take the story's boundaries
CHAPTERS_AT_ONCE = 5  # written together, and then saved
TELLING_WORDS = 25  # a chapter with this many words is summarised without narrating its episodes
CHAPTER_TOKENS = 80
SUMMARY_TOKENS = 200
SUMMARY_ROOM = 2  # times the budget's context, of chapter summaries in one prompt
TITLE_TOKENS = 16
TITLE_CHARS = 70
SLIDE_WORDS = 10  # a screenful with this many speaks for its chapter, where the speech cannot
MAIN_SCREEN_SHARE = 0.3  # of a chapter, that a screenful must be up for to speak for it
FURNITURE_SHARE = 0.6  # of the time with text on screen; a line that is up for more is a logo or a toolbar
FOOTER_LINES = 2  # at the foot of a screenful, that are a footer or a taskbar if they recur
FOOTER_HEADINGS = 3  # under so many headings at least
FOOTER_SHARE = 0.5  # and under this share of all; likewise of a line's words, for it to be one
CROWDED_WORDS = 120  # on one screen; more is a web page, whose news and advertisements are beside the point
CROWDED_LINES = 2  # of such a screen that are summed up: its title and address
HEADING_CHARS = (3, 70)
NOTE_CHARS = 600  # of what a model established about a moment
