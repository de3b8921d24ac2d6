"""Finding and transcribing speech, and judging subtitles."""

PAUSE_SEARCH_S = 8  # past a chunk's end, where its sound is cut; people breathe more often
PAUSE_S = 0.25  # longer than the stop inside a word

MIN_TRACK_SPEECH_S = 3.0  # tracks with less in all give way to a dub or a commentary; music gets this much
SILENT_LEVEL = 2e-5  # RMS of a channel, at full scale 1: under one step of 16 bits
SAME_CHANNEL = 0.99  # correlation of two channels that hold one sound; they differ by under -23 dB
PEAK = 0.9  # each mix is brought to this, since the VAD misses quiet speech
MAX_GAIN = 100.0  # 40 dB; more would only raise the noise
CLEARER_BY = 0.1  # in mean chance of speech, for one channel to be heard in place of the mix
SAME_VOICE = 0.8  # correlation of the loudness of two tracks that hold one phrase
SAME_WORDS_SHARE = 0.6  # of a sentence's letters, heard at the same time on an earlier track

VAD_THRESHOLD = 0.5  # this, the next and the least speech are Silero's own defaults
VAD_END_THRESHOLD = 0.35
VAD_MIN_SPEECH_S = 0.25
VAD_MIN_SILENCE_S = 0.3  # shorter gaps are inside a phrase
VAD_PAD_S = 0.2  # keeps soft first and last sounds
VAD_KEPT_MIXES = 8  # of 8 MB each; the speaker embedder asks about those that the transcriber just did
MAX_PHRASE_S = 10.0  # unbroken speech is cut, so that windows fill and a language can change in it

WINDOW_S = 28.0  # of sound a pass; the model takes 30 and drops words near the end
PAUSE_KEPT_S = 0.3  # of a pause between padded phrases; a pass costs the same however much it holds
LONG_PAUSE_S = 3.0
LONG_PAUSE_KEPT_S = 1.5  # enough for Whisper to end a segment, so that no words cross the pause
BEAMS = (2, 5)  # on a CPU and on a GPU
ENCODING_SHARE = 0.5  # of a chunk's work, for the progress bar

SURE_LANGUAGE = 0.7  # a chance; accents and noise give a wrong language less
PLAIN_LANGUAGE = 0.85  # on average over a window's phrases, for the whole of it not to be asked about
OTHER_LANGUAGE = 0.25  # with less chance of the language around it, a phrase is listened to apart
LIKELIER_BY = 5.0  # times; so much likelier than the language around it must a window's own be
MIN_LANGUAGE_S = 2.5  # of speech, to tell its language by
MIN_UNCLEAR_LANGUAGE_S = 6.0  # of speech that is not in the language around it, nor surely in another
# Languages that the small Whispers heard little of in training. They are not asked, as they write loops,
# or fluent nonsense that no score gives away.
_SCARCE = (
    *("am", "as", "ba", "bn", "bo", "gu", "ha", "hi", "hy", "ka", "km", "kn", "ln", "lo", "mg", "ml", "mn"),
    *("mr", "my", "ne", "pa", "ps", "sa", "sd", "si", "sn", "so", "ta", "te", "tg", "tk", "tt", "uz", "yo"),
)
LANGUAGES_BEYOND = {
    "openai/whisper-tiny": _SCARCE,
    "openai/whisper-base": _SCARCE,
    "openai/whisper-small": tuple(code for code in _SCARCE if code not in ("hi", "ta")),
}
ABLEST_TRANSCRIBER = "openai/whisper-large-v3"

MAX_TERM_ZIPF = 3.5  # rarer than three in a million words of English; Whisper spells commoner ones itself
MIN_TERM_SHOWN_S = 3.0  # so that it was read from more than a frame in passing
TERMS_FILE = "emdb-terms.txt"  # the user's own, for the recordings in its folder and below
MAX_TERMS = 32  # a chunk
MAX_TITLE_TERMS = 8
MAX_TERM_TOKENS = 128  # each is read again for every window
MAX_VOCABULARY_BYTES = 320  # about as many tokens; the rest of a vocabulary is left out, with a warning
MAX_TERMS_IN_A_ROW = 4  # more, in the order given, is the model reciting its prompt

MAX_TOKENS_PER_S = 14  # fast speech in a script that tokenises badly; stops a loop early
MIN_SPEECH_LOGPROB = -1.0  # a token, on average; Whisper's own threshold for a failed decoding
MAX_NO_SPEECH = 0.6  # likewise; a window that fails both holds no speech
UNSURE_LOGPROB = -0.25  # below this, the second transcriber hears the window; clear English has about -0.17
MIN_UNSURE_S = 4.0  # of speech in it; a stray word scores low, and costs as much as a full window
MAX_REPEATS = 3  # of a phrase in a row; more is a decoding loop
MIN_LOOP_BYTES = 60  # of such repeats, for the window to have failed
MIN_SKIPPED_S = 2.0  # of speech after a window's last word, for that to be decoded again
RETRY_REPETITION_PENALTY = 1.1  # enough to leave a loop, and too little to change plain words
HOPELESS_SHARE = 0.5  # of a chunk's speech in a language; where so much fails twice, the rest is no better
MIN_DOUBTFUL_LOST_S = 25.0  # in place of the next, where it sounds like no language in particular
MIN_LOST_S = 6.0  # failed speech is warned of from this much,
MIN_LOST_SHARE = 0.2  # and this share of the chunk's in its language

MIN_VOICED_S = 0.4  # a segment's overlap with speech that is less is the padding of a neighbour
SNAP_TO_PAUSE_S = 0.6  # a sentence that is reckoned to end this near a pause ends at it
MAX_CUE_S = 12.0  # a longer sentence stays in parts, so that a search hit points at its words
MAX_CUE_PAUSE_S = 1.5  # parts of a sentence further apart stay apart too

LISTEN_S = 30  # of sound is transcribed at a time, to choose between subtitles of several languages
MAX_LISTENS = 3  # of such pieces that hold speech
MIN_SUBTITLED_SHARE = 1 / 3  # of the speech in the sound; subtitles of signs or foreign lines show for less
MIN_UNSUBTITLED_S = 8.0  # and so much speech must be missing from them
MIN_DIALOGUE_SHARE = 0.25  # of the cues; the others may be sounds, figures or credits
MIN_LOG_CUES = 5  # fewer cannot show that they follow a pattern
MAX_LOG_PATTERNS = 0.2  # distinct cues, figures aside, for each cue of a log
MIN_HEADING_S = 30.0  # cues that usually show for so long are chapter titles

MIN_TERM_SOUNDS = 2  # consonants, for a search to look for what sounds like a word
LOOSE_TERM_SOUNDS = 5  # with so many, one may be lost or changed
TERM_LETTERS = (5, 30)  # least and most; a shorter word sounds like too many others
MAX_MISHEARD_TERMS = 4  # of a search; each scans all the speech
MAX_LINES_SOUNDED = 5_000  # for a term, of those with its consonants; they take half a second
MIN_SOUND_LIKENESS = 0.65  # of spelling and Metaphone code together, from 0 to 1
SURE_SOUND_LIKENESS = 0.75  # below this a match is weak: ordinary prose often comes as near
SOUND_LOG_ODDS = 30.0  # for each unit of likeness beyond that; the term itself still comes first
