"""Input past these is refused. Each lies well above real use."""

MAX_FRAME_PIXELS = 8192 * 8192  # twice 8K
MAX_DURATION_S = 7 * 24 * 3600
MAX_QUESTION_CHARS = 8_000  # a question with its options; HourVideo's run to a few thousand
MAX_OPTIONS = 26  # a letter each
MAX_RESULTS = 1_000
MAX_SUBTITLE_BYTES = 32 * 2**20  # a film's subtitles are about 100 kB
MAX_LIST_BYTES = 256 * 2**20  # question lists and benchmark files
MAX_SETTINGS_BYTES = 2**20  # emdb.toml, like a list of terms, is a few lines
MAX_SPEAKER_CHARS = 100
MAX_TAG_CHARS = 100
MAX_TAGS = 1_000  # of one video
MAX_SQL_CHARS = 1_000_000
MAX_SQL_S = 30.0
MAX_SQL_SEARCHES = 20  # different ones in a query; each runs models, outside the time limit
MAX_SQL_MEMORY_BYTES = 2 * 2**30
MAX_REQUEST_BYTES = 8 * 2**20  # a JSON body sent to the web server; the longest query fits
MAX_UPLOAD_BYTES = 16 * 2**30  # a file copied in through the page; larger ones are added by path
MAX_WEB_CLIP_S = 600.0  # a browser waits while the clip is encoded
