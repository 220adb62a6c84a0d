"""What Python 2's saved functions call. One that is saved again imports this module by name, so it must not move."""

from graphrt.legacy.python2.runtime.builtins import CHANGED as BUILTINS
from graphrt.legacy.python2.runtime.division import divide, divide_in_place

__all__ = ["BUILTINS", "divide", "divide_in_place"]
