"""The constants of Video-EM's Algorithm 1 that no preset changes."""

CUE_WEIGHTS = (0.5, 0.3, 0.2)  # Eq. 1: question, object cue, scene cue; the paper gives none
EVENT_GAP_S = 3.0  # between events
EXPANSION_SCORE = 2.0  # the threshold on Eq. 2
EXPANSION_S = 3  # L_max
CUE_TOKENS = 16
JUDGEMENT_TOKENS = 32  # a reasoner's confidence, after its thinking
ANSWER_TOKENS = 256
