"""The change score and the episode tree."""

ALPHA = 0.5  # Eq. 2's weight on appearance; the paper's "2" lies outside its own range of 0 to 1
MIN_SPATIAL_SCALE = 100.0  # L1 distance; keeps noise in a still video from counting as change
MIN_FLOW_SCALE = 0.01  # frame widths a second; likewise
CUT_SCORE = 2.0  # twice the usual change: where a scene may end
CUT_SIMILARITY = 0.85  # cosine; the two sides of a cut must also be less alike than this
SURE_CUT_SIMILARITY = 0.7  # sides less alike than this are a cut even where all the video moves
MIN_EPISODE_S = 3.0  # shorter spans hold too few frames to tell a story
MAX_EPISODE_S = 45.0  # longer ones hold more than a few frames can show
MAX_DEPTH = 3  # the paper's D_max
