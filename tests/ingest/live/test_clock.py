import pytest

from emdb.ingest.live.clock import StreamClock


def test_pieces_join_despite_jitter_and_a_break_leaves_a_gap():
    clock = StreamClock()
    assert clock.place(1000.2, 8, False) == (0, 8)
    assert clock.place(1008.9, 8, True) == (8, 16)
    assert clock.place(1016.5, 8, False) == (16, 24)
    assert clock.place(1100, 8, False) == (100, 108)


def test_time_never_runs_back_when_the_machines_clock_does():
    start_s, end_s = StreamClock(1000, 500).place(1200, 8, False)
    assert start_s == 500 and end_s > 507.9


@pytest.mark.parametrize("rate", [0.999, 1.001])
def test_a_camera_that_drifts_stays_on_the_machines_clock_for_a_day(rate):
    clock, end_s = StreamClock(), 0
    for number in range(10_800):
        began_s = number * 8 * rate
        start_s, next_s = clock.place(1000 + began_s, 8, number > 0)
        assert start_s == end_s and abs(start_s - began_s) < 1.1
        end_s = next_s
