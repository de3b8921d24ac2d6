"""How rows are read out of a video."""

MAX_FIELDS = 30  # a small model loses track long before this
MAX_NAME_CHARS = 60  # of a field or a saved view
MAX_DESCRIPTION_CHARS = 500  # of a field with its choices, or of a row; each is in every prompt
MAX_SCHEMA_BYTES = 2**20  # a schema is a few lines
SAVED_VIEWS_FILE = "views.json"  # within the database

WINDOW_ROOM = 0.55  # times the budget's context, for one prompt; a small model skips rows in a longer one
OVERLAP_LINES = 2  # that a window shares with the one before, so that a request keeps its reply
WINDOW_BREAK_S = 600.0  # windows start afresh this often, so that a change to one part leaves the rest cached
WINDOWS_AT_ONCE = 8  # written in one batch, and so the most that an interruption loses
REPLY_ROOM = 2  # times the budget's reply, for one window's rows
PLAN_TOKENS = 32
LOOK_TOKENS = 16  # of the vision model's reply, which is to be a word or two

GROUNDED_SHARE = 0.6  # of a value's words that the video must hold, or the value is null
REACH_LINES = 3  # either side of a row's own line, within which its other values must stand
REACH_S = 60.0  # likewise
SAME_ROW_SHARE = 0.8  # of one value's words that another holds, for the two to mean the same
LEAST_CHANCE = 0.5  # of the model's yes, asked whether a row's own line gives one
LEAST_SPOKEN_CHANCE = 0.85  # likewise for speech, where it leans to yes for any talk around the topic
QUOTE_CHARS = 500
LEAST_MOVE = 0.1  # of the frame, for an object to have a direction
STRAIGHT_SHARE = 0.7  # of the way that it went, that must lie between its ends; a right angle gives 0.71
