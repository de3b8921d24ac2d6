"""Tunables for reading video, sound and subtitles, and for writing JPEGs and clips."""

# Files of a folder with these suffixes are taken unopened, so that a damaged one is reported. Any other
# is judged by its content.
VIDEO_SUFFIXES = (
    ".264", ".265", ".360", ".3g2", ".3gp", ".asf", ".avi", ".dav", ".divx", ".dv", ".f4v", ".flv", ".h264",
    ".h265", ".hevc", ".insv", ".ivf", ".m2t", ".m2ts", ".m2v", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov",
    ".mp4", ".mpeg", ".mpg", ".mxf", ".nut", ".ogm", ".ogv", ".osv", ".qt", ".rm", ".rmvb", ".tod", ".vob",
    ".webm", ".wmv", ".wtv", ".y4m",
)  # fmt: skip
SOUND_SUFFIXES = (
    ".aac", ".ac3", ".aif", ".aiff", ".amr", ".ape", ".au", ".caf", ".dts", ".eac3", ".flac", ".m4a", ".m4b",
    ".mka", ".mp2", ".mp3", ".oga", ".ogg", ".opus", ".w64", ".wav", ".wma", ".wv",
)  # fmt: skip
SHARED_SUFFIXES = (".ts", ".mts", ".mod")  # of videos, but also of source code
PROXY_SUFFIXES = (".lrv", ".lrf")  # small copies that cameras write beside their videos
DOWNLOAD_SUFFIXES = (
    ".part",
    ".partial",
    ".crdownload",
    ".download",
    ".filepart",
    ".!qb",
    ".!ut",
)  # unfinished
SAME_LENGTH_S = 2.0  # a sound file named like a video, and this near its length, is that video's own sound
KINDS_LISTED = 6  # of what a folder's search passed over; the rarer ones are summed
SUBTITLE_SUFFIXES = (".srt", ".vtt", ".ass", ".ssa")  # in order of preference
# Where NAS and operating systems keep thumbnails, snapshots and deleted files; in lower case.
SYSTEM_FOLDERS = frozenset({
    "@eadir", "#recycle", "#snapshot", "@sharebin", "@sharesnap", "@tmp", "@synologydrive", "@ssrecmeta",
    "@recycle", "@recently-snapshot", "@__thumb", "@thumbnail", "@transcode", "@snapshot", "@snapshots",
    "~snapshot", "~snapsht", "network recycle bin", "recycle bin", "trashbox",
    "$recycle.bin", "recycler", "system volume information", "found.000", "lost.dir", "lost+found",
    "__macosx", "network trash folder", "temporary items",
})  # fmt: skip

SETTLE_S = 5.0  # a watched file that stays the same for this long has stopped growing
UNFINISHED_SETTLE_S = 60.0  # likewise for one that plainly lacks its end, as when a copy stalls
WATCH_TICK_S = 0.5  # between looks at the files that are still growing
RESCAN_S = 30.0  # watched folders are searched this often unprompted, since network shares report nothing
MAX_SCAN_SHARE = 0.1  # of the time that searching them may take, however large or busy they are

FIRST_PREFIX_BYTES = 256  # the shortest start of a file that is hashed
PREFIX_GROWTH = 1.25  # from each hashed start to the next, so four fifths of a partial copy are compared
QUICK_CHECK_BYTES = 2**16  # read of a file whose size and time are as recorded, to tell look-alikes apart
TAIL_BYTES = 2**20  # of a file's end, which stay in place when a recorder appends and rewrites the header
MIN_UNWRITTEN_BYTES = 4096  # of zeros at a file's end, to be taken for space that a copy has yet to fill
MIN_TAIL_DENSITY = 0.25  # an end that compresses to less is silence or padding, and identifies nothing

FRAME_SIDE_PX = 1280  # longest side of a sampled frame: enough to read screen text
# Decoding several frames at once takes up to a third more CPU, so it needs spare cores or large frames.
THREADED_CORES = 6
THREADED_PIXELS = 1280 * 720
MAX_LENSES = 6  # picture tracks that are shown side by side
# Greys for what is clear in a picture, in order. The first shows both black and white titles.
GROUND_LEVELS = (128, 0, 255)
GROUND_CONTRAST_LEVELS = 64  # what is nearer to the ground than this is hidden by it
MAX_HIDDEN_SHARE = 0.05  # of what is not clear, for a ground to be used
JPEG_SIDE_PX = 640  # longest side of a stored frame: above the 512 px that a small VLM sees
JPEG_QUALITIES = (75, 60, 45, 30)  # tried in turn until the frame fits
JPEG_BUDGET_BYTES = 22_000  # 79 MB an hour with every second kept, leaving room for vectors and rows

SPEECH_RATE_HZ = 16_000  # what Whisper and Silero take
AUDIO_BLOCK_S = 1  # bounds the memory that sound or a long silence takes
AUDIO_DRIFT_S = 0.05  # sound further than this from its timestamp is moved; less is rounding or jitter

MAX_HOLD_S = 3600.0  # a longer gap between timestamps is a broken clock, not a held picture
MAX_BROADCAST_GAP_S = 10.0  # the same in formats whose clock may restart, as FFmpeg has it
MAX_STEP_BACK_S = 0.5  # decoding times that fall by more have restarted; less is muxer jitter
SEAM_S = 2.0  # picture and sound pass the same jump within this of each other
MAX_SHORTFALL_S = 0.5  # healthy headers overstate a length by up to a few frames
MAX_FAILED_READS = 1_000  # in a row; past this the rest of a file is given up
DATED_PACKETS = 50  # searched for a camcorder's date, since a tape's first frames may lack it

ROLLING_GAP_S = 0.05  # a caption that repeats the last one within this is the same one, scrolling

CLIP_SIDE_PX = 3840  # browsers' H.264 decoders stop near here
CLIP_CRF = 20  # x264 quality: hard to tell from the source
CLIP_PRESET = "veryfast"  # someone is waiting for the clip
CLIP_VP9_CRF = 28  # about as good, on VP9's scale
CLIP_RATE_HZ = 48_000

CLOSEUP_SIDE_PX = 1920  # of a frame that a model looks at closely; hosted models scale larger ones down
CLOSEUP_QUALITY = 85
