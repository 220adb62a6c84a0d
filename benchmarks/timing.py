"""Times several calls side by side."""
import time


def microseconds_per_call(calls, rounds=30, seconds_per_turn=0.03):
    """The median over rounds in which the contenders take turns, so that a busy machine slows all alike."""
    def turn(call, count):
        began = time.perf_counter()
        for _ in range(count):
            call()
        return (time.perf_counter() - began) / count

    counts = {name: max(1, int(seconds_per_turn / min(turn(call, 2) for _ in range(4)))) for name, call in calls.items()}
    turns = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            turns[name].append(turn(call, counts[name]))
    return {name: sorted(times)[len(times) // 2] * 1e6 for name, times in turns.items()}
