"""The change score and the episode tree."""

ALPHA = 0.5  # Eq. 2's weight on appearance; the paper's "2" lies outside its own range of 0 to 1
# Bounds on a video's usual change. The floor keeps noise in a still video from counting as change;
# the ceiling keeps cuts counting in a slide show, where every change is one.
SPATIAL_SCALES = (100.0, 300.0)  # L1 distance
FLOW_SCALES = (0.01, 0.03)  # frame widths a second
CUT_SCORE = 2.0  # twice the usual change: where a scene may end
CUT_SIMILARITY = 0.85  # cosine; the two sides of a cut must also be less alike than this
SURE_CUT_SIMILARITY = 0.7  # sides less alike than this are a cut even where all the video moves
MIN_EPISODE_S = 3.0  # shorter spans hold too few frames to tell a story
MAX_EPISODE_S = 45.0  # longer ones hold more than a few frames can show
MAX_DEPTH = 3  # the paper's D_max
