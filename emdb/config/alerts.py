"""Alerts. Scores are the embedder's log-odds, and chances the narrator's."""

POLL_S = 0.5  # between looks for new footage
QUIET_S = 4.0  # of footage without a match, after which the next one is new

USUAL_FRAMES = 300  # the latest keyframes, from which a view's usual score is taken; 15 minutes or more
USUAL_QUANTILE = 0.1  # of their scores, so that what is there most of the time still stands out
CONTRAST = 3.0  # above the usual score, where a frame stands out
LEAST_SCORE = -10.0  # below it nothing is checked; a bare noun that is in plain view may score -9
STANDOUT_CHANCE = 0.5  # that a frame which stands out needs
PLAIN_CHANCE = 0.8  # that any other needs, since a small narrator leans to yes
STANDOUT_CHECK_S = 2.0  # of footage between two checks; each takes a second or two of a core
PLAIN_CHECK_S = 10.0
LASTING_MARGIN = 2.0  # below the frame that was checked, within which a match lasts unchecked

WORDS_LOG_ODDS = 0.0  # that a spoken or written line needs: as likely as not
