"""Names that pandas removed."""

from __future__ import annotations

from graphrt._patching.names import Moved, Row, Unsupported

_REMOVED = "graphrt.legacy.pandas.removed"


def _removed(parent: str, names: str) -> list[Moved]:
    return [Moved(f"{parent}.{name}", f"{_REMOVED}:{name}") for name in names.split()]


NAMES: list[Row] = [
    Moved("pandas.np", "numpy"),
    Moved("pandas.datetime", "datetime:datetime"),
    *_removed("pandas", "value_counts rolling_max rolling_mean rolling_min rolling_std rolling_sum"),
    Unsupported("pandas.Panel", "Use a DataFrame with a MultiIndex."),
]

MEMBERS = [
    *_removed("pandas.DataFrame", "append as_matrix get_value ix lookup mad set_value"),
    Moved("pandas.DataFrame.applymap", "pandas:DataFrame.map"),
    Moved("pandas.DataFrame.iteritems", "pandas:DataFrame.items"),
    *_removed("pandas.Series", "append as_matrix ix mad ravel"),
    Moved("pandas.Series.iteritems", "pandas:Series.items"),
    Moved("pandas.Series.is_monotonic", "pandas:Series.is_monotonic_increasing"),
]
