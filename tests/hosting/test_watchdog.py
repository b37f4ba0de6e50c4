"""What a bot is charged for, on a pretend clock."""

from types import SimpleNamespace

import psutil
import pytest

from gops.hosting import watchdog

RUNNING, SLEEPING = psutil.STATUS_RUNNING, psutil.STATUS_SLEEPING


def seconds_until_blamed(monkeypatch, statuses, cpu_share, step=0.05, system="linux", idle=0):
    """`statuses` has one for each of the bot's threads, and `idle` is a number of cores."""
    now = 0.0
    monkeypatch.setattr(watchdog, "time", SimpleNamespace(monotonic=lambda: now))
    monkeypatch.setattr(watchdog, "sys", SimpleNamespace(platform=system))
    monkeypatch.setattr(watchdog.psutil, "cpu_times", lambda: SimpleNamespace(idle=now * idle))
    monkeypatch.setattr(watchdog.psutil, "Process", lambda id: SimpleNamespace(status=lambda: id))
    process = SimpleNamespace(
        cpu_times=lambda: (now * cpu_share, 0, 0, 0),
        memory_info=lambda: SimpleNamespace(rss=0),
        status=lambda: statuses[0],
        threads=lambda: [SimpleNamespace(id=status) for status in statuses],
        children=lambda recursive: [],
    )
    watch = watchdog.Stopwatch(process, tick=0.05)
    while not watchdog.is_over(1.0, watch.elapsed, watch.charged):
        now += step
        watch.update(owes_answer=True)
    return now


@pytest.mark.parametrize(
    ("statuses", "cpu_share", "expected"),
    [
        ([RUNNING], 1, 1),
        ([SLEEPING, SLEEPING], 0, 1),
        ([RUNNING] * 4, 4, 1),
        ([RUNNING], 0.1, 10),  # a busy machine
        ([SLEEPING, RUNNING], 0.1, 10),  # the same, while it waits for a thread of its own
        ([RUNNING], 0.001, 20),
    ],
)
def test_a_bot_is_charged_only_for_time_that_it_had(monkeypatch, statuses, cpu_share, expected):
    blamed_at = seconds_until_blamed(monkeypatch, statuses, cpu_share)
    assert blamed_at == pytest.approx(expected, abs=0.06)


@pytest.mark.parametrize("system", ["darwin", "win32"])
@pytest.mark.parametrize(
    ("cpu_share", "idle", "expected"),
    [
        (0.01, 0.99, 1),  # short naps, while other bots use all the other cores
        (0.01, 7, 1),
        (1, 7, 1),
        (0, 0, 1),
        (0.1, 0, 10),  # a busy machine
    ],
)
def test_naps_are_charged_where_every_process_is_called_running(
    monkeypatch, system, cpu_share, idle, expected
):
    blamed_at = seconds_until_blamed(monkeypatch, [RUNNING], cpu_share, system=system, idle=idle)
    assert blamed_at == pytest.approx(expected, abs=0.06)


def test_an_hour_of_suspension_counts_as_a_moment(monkeypatch):
    assert seconds_until_blamed(monkeypatch, [SLEEPING], 0, step=3600) > 5 * 3600
