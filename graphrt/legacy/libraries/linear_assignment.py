"""sklearn.utils.linear_assignment_, which trackers and clustering scores use."""

from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment


def linear_assignment(X: Any) -> np.ndarray:
    return np.column_stack(linear_sum_assignment(X))
