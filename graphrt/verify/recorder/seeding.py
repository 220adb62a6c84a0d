"""Seeds what the program leaves unseeded, in the same way on both sides. A seed of its own always wins."""

from __future__ import absolute_import

import itertools
import random
import sys

import numpy as np

SEED = 20191


def seed_python():
    for module in (random, np.random):
        module.seed = _never_from_the_clock(module.seed)
        module.seed(SEED)
    # RandomState() and default_rng() take their entropy here.
    fresh = itertools.count(SEED)
    for name in ("numpy.random.bit_generator", "numpy.random._bit_generator"):
        if name in sys.modules:
            sys.modules[name].randbits = _for_callers_outside_gym(fresh)


def _for_callers_outside_gym(fresh):
    def randbits(_):
        frame = sys._getframe(1)
        while frame.f_back is not None and frame.f_globals.get("__name__", "").startswith("numpy"):
            frame = frame.f_back
        # Libraries make and reseed generators, and not equally many on both sides.
        return SEED if frame.f_globals.get("__name__", "").startswith(("gym", "graphrt", "scipy")) else next(fresh)

    return randbits


def _never_from_the_clock(seed):
    fresh = itertools.count(SEED + 1)

    def reseed(*args, **kwargs):
        given = args[0] if args else kwargs.get("seed", kwargs.get("a"))
        return seed(next(fresh)) if given is None else seed(*args, **kwargs)

    return reseed


def seed_tensorflow(tf):
    own = tf.Graph.seed

    def seed(graph):
        given = own.fget(graph)
        return SEED if given is None else given

    tf.Graph.seed = property(seed, own.fset)


def seed_gym(seeding):
    np_random = seeding.np_random
    seeding.np_random = lambda seed=None: np_random(SEED if seed is None else seed)
