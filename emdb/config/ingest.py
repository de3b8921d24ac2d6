"""Ingest: chunks, the gate, and the stages."""

CHUNK_S = 120  # of video between commits, and so the most that an interruption loses
PREFETCH_FRAMES = 32  # decoded ahead, so that one batch is ready when the last leaves the model
BATCH_FRAMES = 32  # handed to a model at once; 90 MB at the decoded size
MAX_ID_CHARS = 80  # short enough to type and to list
MAX_OTHER_PATHS = 16  # copies and former places of a file that its record remembers
QUICK_PASS_FILES = 4  # with this many left to read, all are previewed before any is read in full
PREVIEW_GAP_S = 15.0  # between a preview's frames, at least: about a tenth of those that the gate keeps
MAX_PREVIEW_FRAMES = 500  # of one video; they are committed together

# The gate compares thumbnails, in levels of 0 to 255.
THUMBNAIL_PX = (160, 96)  # fine enough to see one word of a slide; averaging removes sensor noise
COARSE_FACTOR = 8  # 20 x 12 cells, in which only the layout of a picture is left
LARGE_CHANGE_RMS = 22.0  # between coarse thumbnails: a new keyframe at once, or after two seconds for half
SMALL_CHANGE_RMS = 8.0  # likewise: the least change of light or colour that counts
SMALL_CHANGE_LEVELS = 24  # above what compression does to a thumbnail's pixel
SMALL_CHANGE_PIXELS = 6  # so many pixels must differ that much: a short word, or a distant person
SMALL_CHANGE_GAP_S = 3  # between keyframes while something small keeps moving
MAX_HOLD_S = 10  # a keyframe stands for no longer, whatever the gate missed
# A keyframe that differs less from the last one embedded gets its vector. Their cosine is usually above 0.99.
SLIGHT_PIXELS = 150  # a hundredth of a thumbnail
SLIGHT_SHARE = 0.15  # of its edges, since one word is all of a title
PAGE_SHARE = 0.5  # of a thumbnail is one colour, in a slide, a whiteboard or an editor

# A glimpse is the frame halfway between two seconds, kept if it shows what neither of them does.
GLIMPSE_FACTOR = 1.5  # times as far from both as they are from each other
GLIMPSE_PIXELS = 60  # of a thumbnail: a few words, and more than a pointer
GLIMPSE_PIXELS_FACTOR = 3  # times as many as differ between the two seconds
GLIMPSE_COLOUR_SHARE = 0.25  # of a picture's colours that are new, for a shot between two other shots

NEW_VIEW_RMS = 30.0  # between coarse thumbnails: another shot, or most of this one replaced
MIN_DETECTION_GAP_S = 4  # the detector is the dearest model, and asking fills in the frames it needs
MAX_DETECTION_GAP_S = 15  # so that a person who enters a fixed view is counted

RAY_RETRIES = 2  # a video that kills three workers is the cause, and fails alone
RAY_CHUNKS_AHEAD = 2  # a worker waits once this many of its chunks are uncommitted
RAY_WORKER_BYTES = 3 * 2**30  # one set of the cpu profile's ingest models at work
RAY_REMEMBER_BYTES = 5 * 2**30  # likewise its narrator, detector and language model
