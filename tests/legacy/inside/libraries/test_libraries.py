import json
import runpy
from pathlib import Path

import pytest

HERE = Path(__file__).parent
RECORDER = runpy.run_path(str(HERE / "record_py2_libraries.py"))
ANSWERS = json.loads(Path(RECORDER["RECORD"]).read_text())


@pytest.mark.parametrize("case", RECORDER["CASES"], ids=lambda case: case.__name__)
def test_case_gives_what_the_old_libraries_gave(case):
    assert RECORDER["flat"](case()) == pytest.approx(ANSWERS[case.__name__], abs=1e-6)


def test_tensorflows_functions_show_their_old_parameters():
    import tensorflow.compat.v2 as tf
    from tensorflow.python.util import tf_inspect

    def ones(shape, dtype=tf.float32, name=None): ...

    assert tf_inspect.getfullargspec(tf.ones) == tf_inspect.getfullargspec(ones)


def test_a_module_that_never_existed_is_still_missing():
    with pytest.raises(ModuleNotFoundError, match="scipy.sparse.nothing"):
        import scipy.sparse.nothing  # noqa: F401
    with pytest.raises(ImportError, match="cannot import name 'nothing'"):
        from sklearn import nothing  # noqa: F401


@pytest.mark.parametrize("protoc", ["3.1", "3.17"])
def test_a_module_from_an_old_protoc(protoc):
    generated = runpy.run_path(str(HERE / "data" / f"protoc-{protoc}.txt"))
    box = generated["Box"](size=3, label="a", tags={"k": 1}, parts=[{"kind": generated["LARGE"]}])
    box.Extensions[generated["note"]] = "n"
    again = generated["Box"].FromString(box.SerializeToString())
    assert (again, again.WhichOneof("choice"), again.depth) == (box, "label", 7)
    assert isinstance(again.parts[0], generated["Box"].Part)
    with pytest.raises(AttributeError, match="not writable"):
        generated["Box"].DESCRIPTOR.name = "Other"
