"""What translated Python 2 code calls. These modules act for that code, so other libraries must see them as old."""

import os

from graphrt._patching.callers import IS_OLD

_FOLDER = os.path.dirname(os.path.abspath(__file__))
IS_OLD.update({os.path.join(_FOLDER, name): True for name in os.listdir(_FOLDER)})
