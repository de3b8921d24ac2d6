"""Input past these is refused. Each lies well above real use."""

MAX_FRAME_PIXELS = 8192 * 8192  # twice 8K
MAX_DURATION_S = 7 * 24 * 3600
MAX_QUESTION_CHARS = 8_000  # a question with its options; HourVideo's run to a few thousand
MAX_OPTIONS = 26  # a letter each
MAX_RESULTS = 1_000
MAX_SUBTITLE_BYTES = 32 * 2**20  # a film's subtitles are about 100 kB
MAX_LIST_BYTES = 256 * 2**20  # question lists and benchmark files
MAX_SQL_CHARS = 1_000_000
MAX_SQL_S = 30.0
MAX_SQL_MEMORY_BYTES = 2 * 2**30
