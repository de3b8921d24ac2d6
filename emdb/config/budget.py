"""What one question may spend. Models differ in this alone; the code that they run is the same."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from emdb.errors import InputError

EFFORTS = {"low": 0.5, "medium": 1.0, "high": 2.0}
_SCALED = ("frames", "context_chars", "reply_tokens", "rounds", "checks", "tokens")


@dataclass(frozen=True)
class Budget:
    """The fields are keys of emdb.toml."""

    frames: int  # looked at, in all
    context_chars: int  # of evidence in one prompt or one tool's result, counted as UTF-8 bytes
    reply_tokens: int  # of the longest kind of answer
    rounds: int  # requests in which the model may call more tools, after its first call
    checks: int  # moments that are put to a model for a yes or no; one with rounds looks for itself
    tokens: int  # read and written, after which it must answer
    frames_at_once: int  # that a narrator describes in one prompt; a small one blends them
    option_orders: int  # that options are scored in, since small models favour some letters

    def scaled(self, effort: str, named: Mapping[str, int]) -> Budget:
        """An amount that the user named stands as it is, at any effort."""
        amounts = {name: math.ceil(getattr(self, name) * EFFORTS[effort]) for name in _SCALED}
        return replace(self, **amounts | dict(named))


# A CPU reads some tens of tokens a second, so the context is most of a question's time.
LAPTOP = Budget(
    frames=4,
    context_chars=1_600,
    reply_tokens=200,
    rounds=0,
    checks=2,
    tokens=16_000,
    frames_at_once=1,
    option_orders=2,
)
ROOMY = Budget(
    frames=24,
    context_chars=8_000,
    reply_tokens=700,
    rounds=7,
    checks=0,
    tokens=120_000,
    frames_at_once=8,
    option_orders=1,
)


def check_effort(effort: object) -> str:
    if not isinstance(effort, str) or effort not in EFFORTS:
        raise InputError(f"effort must be one of {', '.join(EFFORTS)}, not {effort!r}")
    return effort
