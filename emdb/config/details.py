"""What describes a video as a whole: its date, chapter marks and language."""

EARLIEST_RECORDED_YEAR = 1888  # the oldest surviving film
# What a clock that was never set says: the zero of QuickTime, Unix, FAT, many cameras, and Matroska.
UNSET_CLOCK_DATES = ("1904-01-01", "1970-01-01", "1980-01-01", "2000-01-01", "2001-01-01")
CLOCK_AHEAD_DAYS = 2  # a date further in the future is wrong; time zones explain less

LANGUAGE_SAMPLE_BYTES = 150  # of UTF-8, judged at a time: about two sentences
LANGUAGE_SAMPLES = 40  # spread over the speech; more change nothing
MIN_LANGUAGE_BYTES = 30  # a few words fit many languages
MIN_LANGUAGE_SCORE = 0.5  # a sample's language must be likelier than all the others together
MIN_LANGUAGE_SHARE = 0.7  # of the samples must agree; what Whisper invents over music does not
SURE_LANGUAGE_SCORE = 0.7  # for a question of a few words to be taken as not English
