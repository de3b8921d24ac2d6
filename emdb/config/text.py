"""Reading the text on screen. Levels run from 0 to 255."""

GAP_S = 2  # between readings: text shown for two seconds is in two sampled frames
SOURCE_SIDE_PX = 7680  # text is read at the source's own size, up to this
CHANGE_LEVELS = 24  # a pixel that moves less is noise or compression
CONTRAST_LEVELS = 12  # between neighbouring pixels; a picture with less holds no legible text

# The detector's cost goes with the area that it is shown, so it is shown only what is new and might be text.
SEARCH_SIDE_PX = (640, 960)  # a frame is scaled into this range to look for text
GLANCE_SIDE_PX = 320  # and to this, to see whether a change holds any large or moving text
TILE_PX = 16  # at the search size
MOVED_LEVELS = 40  # a tile or a line none of whose pixels moved further is as it was
STROKE_LEVELS = 28  # of a letter's stem against its ground
STROKE_PX = 7  # the widest stem that is found without the glance
WORD_PX = (4, 14)  # the least height and width of a row of stems
SMALL_PRINT_PX = 7  # a row that is lower at the search size is looked for at the source's
LARGE_LINE_PX = 32  # at the search size; small marks within such a line are parts of its letters
SMALL_PRINT_LEVELS = 48  # and must stand out more, as fine texture is everywhere
SMALL_PRINT_ASPECT = 3.0  # width over height of such a row

MIN_SCORE = 0.85  # real lines score above 0.9; railings and foliage mostly below 0.8
SURE_SCORE = 0.95  # a line that scores less is looked at again
HOPELESS_SCORE = 0.6  # unless it scores less than this
MAX_MISSES = 2  # or its place has defeated so many second looks in a row, as handwriting does
TWO_LINES_ASPECT = 4.0  # width over height; a longer box is one line
WORDS_SHARE = 0.7  # of an unsure reading must be letters, figures or spaces, for a second look
TWO_LINES_SCORE = 0.9  # of each half
MIN_LETTERS = 2  # lone characters are nearly always shapes

# Print that RapidOCR does not read is taken to be in another script.
PRINT_HEIGHT_PX = 18  # of its box; smaller text fails in any script
PRINT_ASPECT = 3.0  # width over height: a word
PRINT_LEVELS = 60  # between ink and ground
PRINT_SHARPNESS = 0.8  # the share of the box's variance that lies between ink and ground
LETTER_ASPECT = 0.45  # a letter's usual width, over the height of its line's box
DOUBTFUL_SHARE = 0.7  # a reading that fills less of its box may have skipped letters
UNREAD_SHARE = 0.35  # and with less than this, it has
FOREIGN_SCORE = 0.7  # the recogniser gives print in a script that it lacks less
INKED_SHARE = 0.62  # of the columns from a line's first mark to its last; a row of icons has wider gaps
WARNED_ASPECT = 5.0  # an unread line that is shorter is a logo or a few icons, unless it stands alone
WARNED_SHARE = 0.05  # of a frame's lines; fewer are incidental, like a web page's list of languages
MIN_TESSERACT_SCORE = 0.7  # it gives Latin misread as another script less
MAX_TESSERACT_LANGUAGES = 8
TESSERACT_LANGUAGES = (  # by script
    ("rus", "ukr", "bul", "srp", "bel", "mkd", "kaz", "mon"),
    ("ara", "fas", "urd"),
    ("hin", "mar", "nep"),
    *((each,) for each in ("ell", "kor", "heb", "tha", "ben", "tam", "tel", "kan", "mal", "guj", "pan")),
    *((each,) for each in ("sin", "mya", "khm", "lao", "amh", "kat", "hye")),
)

SAME_LINE_RATIO = 0.8  # of matching letters: one line, read twice with slips
MAX_SLIP_LETTERS = 2  # in a line over a moving picture; more is another word
SAME_SCREEN_SHARE = 0.7  # of a screenful's letters must still show for its span to go on
TICKING_READINGS = 3  # a line whose figures differ in so many in a row is a clock or a counter
LONE_CLOCK_S = 10  # between the rows of a clock that has no words beside it
