"""The web server and the MCP server."""

UPLOADS_FOLDER = ".uploads"  # in the database; hidden, as a new one refuses a folder with visible files
ANSWER_THREADS = 4  # further questions queue, so they never take the threads that serve video and search
FINISHED_JOBS_KEPT = 50  # ingest outcomes listed until the server stops
SHUTDOWN_GRACE_S = 1  # a paused player holds its connection open for ever
FRAME_CACHE_S = 60  # short, as a forgotten video's id can pass to another
TIMELINE_POINTS = 2_000  # about one a pixel on a wide screen
WEB_SQL_ROWS = 1_000  # a browser lays out this many without a pause

# What a tool returns fills the assistant's context, so these are far below the limits elsewhere.
MCP_ROWS = 200
MCP_RESULT_CHARS = 50_000  # about 12,000 tokens
MCP_MOMENTS = 50
MCP_FRAMES = 8
