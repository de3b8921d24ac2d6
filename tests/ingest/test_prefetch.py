import pytest

from emdb.ingest.prefetch import prefetch


def test_it_keeps_order_and_stays_only_so_far_ahead():
    source = iter(range(1000))
    ahead = prefetch(source, 4)
    assert [next(ahead) for _ in range(10)] == list(range(10))
    ahead.close()
    assert next(source) <= 14


def test_a_failure_arrives_after_the_items_before_it():
    def failing():
        yield 1
        raise OSError("gone")

    ahead = prefetch(failing(), 4)
    assert next(ahead) == 1
    with pytest.raises(OSError, match="gone"):
        next(ahead)
