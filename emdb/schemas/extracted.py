"""What `extract` stores."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Extracted:
    """A model's reply, or a row of a saved view."""

    content_hash: str
    key: str  # the digest of what the model was asked, or that of the view
    start_s: float  # of the footage that it tells of
    end_s: float
    content: str
