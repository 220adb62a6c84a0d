"""Run on the reference (pandas 1.3) to write data/pandas_1_3.json. The test runs the same cases under the layer.

Each line of data/cases.txt is some statements and an expression, with "; " between them.
"""

import io
import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

DATA = Path(__file__).resolve().with_name("data")
RECORD = DATA / "pandas_1_3.json"
CASES = (DATA / "cases.txt").read_text().splitlines()


def fresh_names():
    mixed = pd.DataFrame(
        {"k": list("yxyz"), "v": [1, 2, 3, 4], "s": ["a1", "b.2", None, "c 3"], "f": [0.5, np.nan, 2.0, 1.0]}
    )
    return {
        "np": np,
        "pd": pd,
        "d": pd.DataFrame({"b": [3.0, 1.0, np.nan, 1.0], "a": [1, 5, 2, 5], "c": [0.5, 0.25, 2.0, 4.0]}),
        "m": mixed,
        "s": pd.Series([3.0, 1.0, np.nan, 1.0, 7.0], index=list("vwxyz"), name="n"),
        "i": pd.Series([3, 1, 2, 1, 3, 9], name="n"),
        "T": lambda: pd.Series(["a1", "b.2", None, "a1"], name="t"),
        "W": lambda: pd.Series(pd.to_datetime(["2020-01-01 10:00", "2020-02-03 00:00"])),
        "R": lambda: pd.Series([1.0, 2, 3, 4], index=pd.date_range("2020-01-30", periods=4)),
        "G": lambda: mixed.groupby("k"),
        "C": lambda text, **options: pd.read_csv(io.StringIO(text), **options),
    }


def describe(value):
    if isinstance(value, pd.DataFrame):
        columns = [describe(value.iloc[:, at].values) for at in range(value.shape[1])]
        return f"frame {describe(list(value.index))} {describe(list(value.columns))} {' '.join(columns)}"
    if isinstance(value, pd.Series):
        return f"series {value.name} {value.index.name} {describe(list(value.index))} {describe(value.values)}"
    if isinstance(value, (pd.Index, np.ndarray)):
        return f"{value.dtype}{list(value.shape)} {describe(list(np.ravel(value)))}"
    if isinstance(value, (list, tuple)):
        return f"[{', '.join(map(describe, value))}]"
    return f"{value:.6g}" if isinstance(value, (float, np.floating)) else str(value)


def outcome(case):
    *statements, expression = case.split("; ")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        names = fresh_names()
        np.random.seed(0)
        exec("\n".join(statements), names)
        return describe(eval(expression, names))


if __name__ == "__main__":
    RECORD.write_text(json.dumps({case: outcome(case) for case in CASES}, indent=0) + "\n")
