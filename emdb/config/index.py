"""Searching a large vector index quickly: its sketch, and the GPU."""

SKETCHED_ROWS = 50_000  # a smaller index is scanned in a few milliseconds, and gets no sketch
SKETCH_TRAINING_ROWS = 4096  # 256 for each of a code's values, the most that FAISS uses
# The rows that a sketch passes on, by table. A text's scores differ little from frame to frame, so it takes
# 8,000 of 200,000 frames to hold 99.9% of the nearest 200, and 1,000 of 50,000 lines for the nearest 40.
SHORTLIST_ROWS = {"keyframes": 8_000, "speech": 1_000, "screen_text": 1_000}
SHORTLIST_ROWS_EACH = 10  # more, for each result wanted

GPU_AFTER_SEARCHES = 20  # of one index file; a single command would end before the copy repaid its time
GPU_RETRY_S = 600.0  # after a failure, since a full card may have room again
GPU_MAX_SELECTED = 2048  # FAISS's limit there, for results and for lists alike
GPU_SCRATCH_BYTES = 2**27  # a search needs 12 bytes for each result of each list; FAISS would take 1.5 GB
GPU_PROCESS_BYTES = 10**9  # allowed for the scratch, the CUDA context and its kernels
