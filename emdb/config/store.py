"""Table upkeep and the vector index."""

FORMAT_VERSION = 4  # store/migration.py says how to raise it
MARKER = "emdb.json"
SET_ASIDE_FOLDER = "set-aside"  # within the database; what a repair found, kept as it was

READ_ATTEMPTS = 4  # a compaction can remove files under a read, which then starts again
LOCK_POLL_S = 0.01  # about one write's length
CACHED_VIDEOS = 8  # whose vectors stay in memory; an hour takes 6 MB
# LanceDB's caches keep every version that they have seen, up to 7 GiB, and a live stream makes one a second.
INDEX_CACHE_BYTES = 2**27
METADATA_CACHE_BYTES = 2**24
SCANNED_ROWS = 512  # that a check or a repair reads at a time; vision features then take 100 MB
# A larger table gets no copy, as each change would add too much to its command. `changes` has 140 hours then.
MAX_COPIED_ROWS = 500_000
FORGOTTEN_AT_ONCE = 250  # videos; a batch is one commit to each table, and holds up other writers for seconds
SQL_BATCH_ROWS = 2048  # of a streamed result; DuckDB works on as many at a time

TIDY_EVERY_WRITES = 64  # each write adds a file that later reads must open, so they are merged this often
KEEP_VERSIONS_S = 600.0  # how long tidying leaves old files for reads that are under way
MAX_UNINDEXED_TEXTS = 256  # rows that each full-text search may have to tokenise for itself
# Merging stops at this many rows a file, about 100 MB, so that old rows are not rewritten again and again.
FILE_ROWS = {"keyframes": 4096, "features": 512}
DEFAULT_FILE_ROWS = 65_536

EXACT_ROWS = 50_000  # vectors that one search can scan in about 20 ms; 25 hours of video
PROBED_SHARE = 0.1  # of a larger index; text lies far from every cluster of frames, so it takes many
TRAINING_ROWS_PER_LIST = 40  # the fewest that FAISS accepts without a warning
RETRAIN_GROWTH = 4.0  # clusters are learnt again once the index has grown this many times over
MAX_INDEX_LAG = 0.02  # share of rows that the index file may lack; readers add those in memory
INDEX_READ_S = 36_000.0  # seconds of video read into the index at a time, about 60 MB
