"""Following objects between detections that lie seconds apart."""

# The least score of a box, by a word in the detector's name. Below it DETR gives mostly doubles and street
# furniture, so such a box only continues a track. Other detectors' own thresholds stand.
LEAST_SCORES = {"detr": 0.9}
# DETR seldom mistakes a person. The embedder often does, for whatever they hold or stand before.
SURE_LABEL = "person"
SAME_BOX_OVERLAP = 0.7  # intersection over union; two boxes of one label that share more are one object
MAX_SPEED_SIZES_PER_S = 2.0  # in the object's own size; a run. Further than that is another object
MAX_GROWTH = 3.0  # of a box's side between two detections, as when someone walks up to the camera
MAX_MISSED_S = 10.0  # between the first and last detections that miss an object which is still there
MISSED_OVERLAP = 0.3  # intersection over union; after a miss, the object must turn up where it was
CLOSE_GAP_S = 3.0  # between detections, within which a moving object may change its label or cross the edge
RELABEL_GROWTH = 1.6  # of a box's side, at most, where its label changes
EDGE_SHARE = 0.01  # of the frame; a box this near the edge is probably cut off by it
SAME_VIEW_SIMILARITY = 0.93  # cosine; frames less alike than this may hold other objects
TWIN_SIMILARITY = 0.97  # cosine; a frame this like one that was read holds the same objects
TWIN_REACH = 16  # detections on either side among which a twin is sought; a few minutes

# A scene also ends where something large comes before a fixed camera. Tracks go on across such a cut.
CAMERA_PX = (64, 36)
SAME_CAMERA_LEVELS = 16  # of 255; a pixel that differs by no more has stayed
SAME_CAMERA_SHARE = 0.5  # of the picture must stay; across true cuts of filmed footage under a quarter does
BLACK_LEVEL = 32

# Ingest's further detections, for what comes and goes between its regular ones.
VISIT_S = 3  # the shortest stay that is sought; the gate keeps small movement no oftener
CELL_PX = 4  # of the gate's thumbnail, which makes 40 x 24 cells
CHANGED_CELL_SHARE = 0.75  # of a cell's pixels; the strokes of writing cover less
VISIT_CELLS = 3  # a person a sixth of the picture high
BUSY_REACH_S = 15  # on either side of a frame
CALM_CHANGES = 8  # within that reach; a cell that changes oftener holds a speaker, a screen or leaves
VISIT_EVERY_S = 10.0  # of video for each such detection, at most
LEAST_VISIT_DETECTIONS = 4  # that a short video may have all the same

REFINE_EVERY_S = 6.0  # of video for each further detection; DETR then takes an eighth of the running time
REFINE_GAP_S = 3.0  # a shorter gap between detections is left: the gate keeps small movement no oftener
REFINE_BATCH = 16  # frames detected between commits, and so the most that an interruption loses
REFINE_ROUND_SHARE = 1 / 3  # of the budget left; half a gap may matter more than the gaps still waiting
