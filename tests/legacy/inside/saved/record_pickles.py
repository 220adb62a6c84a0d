"""Writes data/pickled-X.Y.pkl with cloudpickle 1.2: what an agent holds besides its weights."""

import os
import sys

import cloudpickle
import numpy as np

DATA = os.path.join(os.path.dirname(os.path.abspath(__file__)), "data")
SOURCE = """
def schedule(start, floor):
    def rate(progress, steps=3):
        if progress < 0.5:
            return floor
        return sum([start * progress for _ in range(steps)])
    return rate

class Policy(dict):
    def __init__(self, size):
        super(Policy, self).__init__(size=size)

    @property
    def half(self):
        return self["size"] // 2
"""


def main():
    made = {"__name__": "__main__"}
    exec(compile(SOURCE, "train.py", "exec"), made)
    saved = [made["schedule"](2.0, 0.125), made["Policy"], np.random.RandomState(1), np.arange(3.0) * -1]
    # Otherwise the class gets a random id.
    cloudpickle.cloudpickle._DYNAMIC_CLASS_TRACKER_BY_CLASS[made["Policy"]] = "policy" + str(sys.version_info[0])
    with open(os.path.join(DATA, "pickled-" + ".".join(map(str, sys.version_info[:2])) + ".pkl"), "wb") as file:
        cloudpickle.dump(saved, file)


if __name__ == "__main__":
    main()
