import json
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from graphrt._patching import names
from graphrt.legacy.pandas import table

CASES = runpy.run_path(str(Path(__file__).with_name("record_pandas.py")))
RECORD = json.loads(CASES["RECORD"].read_text())


@pytest.mark.parametrize("case", CASES["CASES"])
def test_case_gives_what_the_old_pandas_gave(case):
    assert CASES["outcome"](case) == RECORD[case]


@pytest.mark.parametrize("row", [*table.NAMES, *table.MEMBERS], ids=lambda row: row.old)
def test_every_name_resolves_or_says_what_to_do(row):
    if isinstance(row, names.Moved):
        assert eval(row.old, {"pandas": pd}) is row.resolve()
    else:
        with pytest.raises(AttributeError, match=row.way_forward):
            eval(row.old, {"pandas": pd})


@pytest.mark.skipif(pd.__version__ < "3", reason="pandas 3's rules")
def test_modern_libraries_keep_todays_pandas():
    scope = {"np": np, "pd": pd, "frame": pd.DataFrame({"a": [1.0, 3.0], "b": [5.0, 7.0]})}
    source = "column = frame['a']; column[0] = 9; seen = np.mean(frame), pd.get_dummies([1]).dtypes[1], frame.values"
    exec(compile(source, pd.__file__, "exec"), scope)
    mean, dummies, values = scope["seen"]
    assert (mean, dummies, values.flags.writeable) == (4, bool, False)
