"""Runs one of the loops with each step's CPU time and the growth of resident memory measured.

usage: cpu_meter.py LOOP.py STEPS
"""
import json
import runpy
import statistics
import sys
import time

import stopwatch


def cpu_ms(job, index):
    began = time.process_time()
    job(index)
    return (time.process_time() - began) * 1e3


def fixed_job(index):
    return sum(len(str(number)) for number in range(2000))


def resident_kb():
    with open("/proc/self/status") as status:
        return int(status.read().partition("VmRSS:")[2].split()[0])


def measure(step, default_steps):
    steps = int(sys.argv[2])
    tenth = steps // 10
    times, controls = [0.0] * steps, [0.0] * steps
    for index in range(steps):
        if index == tenth:
            before = resident_kb()
        times[index], controls[index] = cpu_ms(step, index), cpu_ms(fixed_job, index)

    def late_by_early(values):
        return statistics.median(values[-tenth:]) / statistics.median(values[:tenth])

    print(json.dumps({
        "ms": statistics.mean(times[tenth:]), "ratio": late_by_early(times), "drift": late_by_early(controls),
        "kb": (resident_kb() - before) / (steps - tenth),
    }))


stopwatch.run = measure
runpy.run_path(sys.argv[1], run_name="__main__")
