"""Times several calls side by side."""

import os
import time

from graphrt.model.engines.timing import seconds_per_call

# On a busy machine, CPU time shows what the wall clock would hide.
CLOCK = time.process_time if os.environ.get("CPU_TIME") else time.perf_counter


def microseconds_per_call(calls, rounds=25, seconds_per_turn=0.02):
    seconds = seconds_per_call(list(calls.values()), rounds, seconds_per_turn, CLOCK)
    return {name: each * 1e6 for name, each in zip(calls, seconds, strict=True)}


def compare(title, calls, **options):
    """Prints each call's time, and how many times as fast as the first it is."""
    times = microseconds_per_call(calls, **options)
    print(f"\n{title}")
    for name, micros in times.items():
        print(f"  {name:34} {micros:10.1f} µs {next(iter(times.values())) / micros:7.1f}x")
    return times
