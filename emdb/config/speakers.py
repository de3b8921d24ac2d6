"""Telling voices apart, and reading names from transcripts."""

VOICE_LEVEL = 0.05  # RMS that each window is brought to; the encoder hears loudness as a change of voice
VOICE_WINDOW_S = 1.6  # what the encoder was trained on
VOICE_HOP_S = 1.2  # at most, between windows
MIN_VOICE_S = 0.3  # of speech in a line, for it to get a voiceprint
WINDOWS_A_PASS = 32

# The cosines are Resemblyzer's.
SAME_VOICE = 0.92  # of two groups of lines, were they free of noise; two people seldom pass 0.87
NOISE_S = 1.5  # a voiceprint of this much speech is half noise, so short groups need be less alike
MIN_SEED_S = 1.2  # shorter lines are too noisy to found a speaker; they join the nearest
MAX_SEEDS = 2_000  # the longest lines; grouping takes memory by the square of their number
FIRST_GROUPS = 60  # before merging; also the most speakers that can be found
MIN_SPEAKER_S = 4.0  # less is a laugh, a cough or two people at once
SWITCH_COST_S = 0.03  # cosine times seconds; a short line that is in doubt stays with its neighbours
REFINEMENTS = 2  # of each speaker's mean, from the lines that it was given

MAX_NAME_WORDS = 6  # before a colon, apart from what is in brackets; "Dr. Ana de la Cruz" has five
MIN_NAMED_SHARE = 0.6  # of a transcript's cues; with so many labels, those are speakers
MIN_TURN_SHARE = 0.05  # likewise, where only each turn has one; a film's captions name fewer

SPEAKER_LINES_MATCHED = 5_000  # fetched by their words, before those of one speaker are picked out
