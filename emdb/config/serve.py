"""The web server and the MCP server."""

# Inside the database folder. They are hidden because a new database refuses a folder with visible files.
UPLOADS_FOLDER = ".uploads"
JOBS_FOLDER = ".jobs"
SCRATCH_FOLDER = ".scratch"

MIN_TOKEN_CHARS = 16  # of one that the user sets; wrong guesses are not rate-limited
LOGIN_LIFETIME_S = 30 * 24 * 3600  # of a browser's cookie, as in Jupyter

ANSWER_THREADS = 4  # further questions queue, so they never take the threads that serve video and search
FINISHED_JOBS_KEPT = 50
PROBLEM_JOBS_KEPT = 1_000  # jobs that were stopped, or refused a file, are listed for longer
MAX_JOB_CRASHES = 2  # after the server dies this often during a job, only the user resumes it
STOP_CHECK_S = 1.0  # how often a running job checks for a stop request sent to another server
PLAYABLE_COPIES_KEPT = 2  # each is about as large as its video
SHUTDOWN_GRACE_S = 1  # a paused player holds its connection open for ever
FRAME_CACHE_S = 60  # short, because a new video can reuse a forgotten video's id
TIMELINE_POINTS = 2_000  # about one per pixel on a wide screen
WEB_SQL_ROWS = 1_000  # a browser lays out this many without a pause

# What a tool returns fills the assistant's context, so these are far below the limits elsewhere.
MCP_ROWS = 200
MCP_RESULT_CHARS = 50_000  # about 12,000 tokens
MCP_MOMENTS = 50
MCP_FRAMES = 8
MCP_RESULT_BYTES = 950_000  # as sent, with images in base64; Claude Desktop refuses a result over 1 MB
MCP_IMAGE_SIDE_PX = 1280  # longest side: enough to read screen text
MCP_JPEG_QUALITIES = (85, 70, 55, 40)  # tried in turn until an image fits its share of the result
