import pytest

from emdb.query.ask.streaming import Stream


@pytest.mark.parametrize("size", [1, 3, 100])
@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("It costs 40, she says. Then they leave.", "It costs 40, she says. Then they leave."),
        ("It is 3 to the 5th, which is 99, he says.", "It is 3 to the 5th."),
        ("They leave. It took 99 days.", "They leave."),
        ("It is 1,200", "It is 1,200"),
    ],
)
def test_what_is_streamed_is_what_is_kept(written, kept, size):
    pieces = []
    stream = Stream(pieces.append, lambda clause: "99" in clause)
    for start in range(0, len(written), size):
        stream.add(written[start : start + size])
    assert (stream.finish(written), "".join(pieces)) == (kept, kept)
