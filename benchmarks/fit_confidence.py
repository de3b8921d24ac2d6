"""Fits the weights of `CALIBRATION` in emdb/config/ask.py to answers that have been marked.

    python benchmarks/fit_confidence.py MARKED.jsonl

A line is an answer as `emdb ask --json` prints it, with `right` added. benchmarks/data/confidence.jsonl holds
the marks that the present weights come from. The fit is a logistic regression, drawn towards one line that
all kinds of answer share, since some kinds have few marks. Each figure leaves the answer in question out.
"""

import json
import re
import sys
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

BASES = ("read", "seen", "located", "chosen", "absent")
STEP = re.compile(rf"({'|'.join(BASES)}): coverage (\S+), support (\S+)")
OWN_SPREAD = np.array([1.0, 0.15, 0.15])  # of a basis's bias and weights about the shared ones
SHARED_SPREAD = np.array([1.0, 0.5, 0.5])


def marked(path):
    for answer in map(json.loads, Path(path).read_text(encoding="utf-8").splitlines()):
        if step := STEP.fullmatch(answer["steps"][-1]["detail"]):
            # The less a question is covered, the surer "not covered" is.
            coverage = -float(step[2]) if step[1] == "absent" else float(step[2])
            yield BASES.index(step[1]), (1.0, coverage, float(step[3])), answer["right"]


def fit(bases, features, right):
    def loss(flat):
        shared, own = flat[:3], flat[3:].reshape(-1, 3)
        odds = ((shared + own)[bases] * features).sum(axis=1)
        prior = np.square(own / OWN_SPREAD).sum() + np.square(shared / SHARED_SPREAD).sum()
        return prior / 2 - log_expit(np.where(right, odds, -odds)).sum()

    flat = minimize(loss, np.zeros(3 + 3 * len(BASES))).x
    return flat[:3] + flat[3:].reshape(-1, 3)


def main():
    bases, features, right = map(np.array, zip(*marked(sys.argv[1]), strict=True))
    for basis, weights in zip(BASES, fit(bases, features, right), strict=True):
        signs = (1, -1, 0) if basis == "absent" else 1
        print(f'"{basis}": {tuple((signs * weights).round(2).tolist())},')
    others = ~np.eye(len(right), dtype=bool)
    odds = [
        fit(bases[kept], features[kept], right[kept])[bases[at]] @ features[at]
        for at, kept in enumerate(others)
    ]
    chances, is_choice = expit(odds), bases == BASES.index("chosen")
    for least, most in ((0.8, 1.01), (0.6, 0.8), (0.4, 0.6), (0, 0.4)):
        for name, own in (("open", ~is_choice), ("with options", is_choice)):
            inside = right[own & (chances >= least) & (chances < most)]
            print(f"{name}, confidence from {least}: {inside.sum()} of {len(inside)} right")


if __name__ == "__main__":
    main()
