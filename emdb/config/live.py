"""Live streams: recording, keeping up, and alerts."""

STREAMS_FOLDER = ".streams"  # within the database; hidden, as a new database refuses visible files
PASSWORD_VARIABLE = "EMDB_STREAM_PASSWORD"  # other accounts can see a command line, and not this
MAX_URL_CHARS = 8_000  # signed addresses run to a few thousand
# The parameters of an address that say which stream it is. Any other may be a credential, and is masked.
PLAIN_PARAMETERS = frozenset({
    "camera", "ch", "channel", "codec", "fps", "profile", "resolution", "src", "stream", "subtype",
    "transportmode", "videocodec",
})  # fmt: skip

# The connection.
OPEN_TIMEOUT_S = 20.0  # includes waiting for the first keyframe, or the first HLS segment
READ_TIMEOUT_S = {"rtsp": 10.0, "hls": 30.0}  # of silence; an HLS segment may be 10 s long, and late
RETRY_S = (1.0, 2.0, 4.0, 8.0)  # between attempts to reconnect; the last repeats
REFUSED_RETRY_S = 300.0  # after a refused password, since cameras lock an account that keeps failing

# Pieces.
PIECE_S = 8.0  # a piece ends at the first keyframe after this; each costs a frame's embedding and a commit
MIN_PIECE_S = 1.0  # a shorter one may hold no sampled second
SLOW_PIECE_S = 20.0  # with keyframes further apart, an event takes over half a minute to be searchable
MAX_PIECE_S = 120.0  # a piece waits in memory, so it is closed here even without a keyframe
MAX_PIECE_BYTES = 2**27  # likewise; 8 s of 100 Mbit/s fit
SOUND_WAIT_S = 0.5  # of picture past a piece's end, within which the last of its sound arrives
MAX_STEP_S = 5.0  # between two pictures' timestamps; more is a break, after which the clock is read again
REMEMBERED_KEYFRAMES = 256  # by which an HLS segment that is served again is known
PIECES_FOLDER_S = 3600  # of footage in one folder, so that finding a piece lists few files

# The stream's clock against this machine's.
MIN_GAP_S = 1.0  # a shorter break is closed, and lateness of less is the network's jitter
MAX_DRIFT_SHARE = 0.005  # of a piece's length, by which it is stretched or cut; cameras drift far less
MAX_LATE_S = 60.0  # later than this, footage was lost without a sign, and a gap is left

# Indexing.
POLL_S = 0.25  # between looks for new pieces, and for a request to stop
BEHIND_S = 40.0  # a stage that lags by more is reported; a few pieces
LEVEL_S = 20.0  # and one that lags by less has caught up
FRAMES_BATCH_S = 30.0  # of waiting pieces that are committed together
SPEECH_BATCH_S = 28.0  # transcribed at a time, which fits one of Whisper's windows
PAUSE_SEARCH_S = 3.0  # before the newest sound, where it is cut; what follows waits for the next piece
STRUCTURE_EVERY_S = 60.0  # of footage between updates of the stored episodes and tracks
TRACK_OVERLAP_S = 30.0  # of footage that is followed again, so that tracks go on across an update
INDEX_EVERY_S = 600.0  # of footage between refreshes of the library's search index
GAPS_WARNED = 5  # the latest gaps are warnings of the video; `emdb show` lists all
KEEP_SLACK_SHARE = 0.1  # of `--keep`, by which footage may outstay it, so that it is dropped in batches
MAX_KEEP_SLACK_S = 300.0
