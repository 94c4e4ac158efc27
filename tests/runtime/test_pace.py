"""Teams that lose time to other processes are made smaller for a while. The clock is made up."""

import pytest

from megimg._runtime.openmp import tasks


def gainful(start):
    return 8, start, start + 0.001, 0.007


def stalled(start, seconds=0.008, threads=8):
    return threads, start, start + seconds, 0.0001


def test_teams_that_gain_keep_their_threads():
    assert tasks.threads_after([gainful(n / 100) for n in range(50)], 8, 0.5) == 8


def test_a_short_stall_is_paid_for_by_earlier_gains():
    assert tasks.threads_after([gainful(0), stalled(0.01, 0.004)], 8, 0.02) == 8


def test_gains_long_past_do_not_excuse_a_long_stall():
    teams = [*(gainful(n / 100) for n in range(500)), stalled(5)]
    assert tasks.threads_after(teams, 8, 5.01) == 4


def test_each_stall_halves_the_team_down_to_one():
    teams = [stalled(0), stalled(0.01, threads=4), stalled(0.02, threads=2)]
    assert [tasks.threads_after(teams[:n], 8, n / 100) for n in (1, 2, 3)] == [4, 2, 1]


@pytest.mark.parametrize("seconds", [0.008, 100])
def test_all_the_threads_are_tried_again_within_a_second(seconds):
    assert tasks.threads_after([stalled(0, seconds)], 8, seconds + 1.001) == 8


def test_a_machine_that_stays_busy_loses_little_time():
    teams, now = [], 0.0
    while now < 20:
        if tasks.threads_after(teams, 2, now) == 2:
            teams.append(stalled(now, threads=2))
            now = teams[-1][2]
        now += 0.001
    assert 0 < sum(end - start for _, start, end, _ in teams) < 0.03 * now
