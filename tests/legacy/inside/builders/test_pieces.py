import builtins
import dis
import importlib

import pytest

from graphrt.legacy.tf1.builders import pieces


def global_names(code):
    inner = [global_names(constant) for constant in code.co_consts if hasattr(constant, "co_code")]
    return {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}.union(*inner)


@pytest.mark.parametrize("module", pieces.TAKEN)
def test_what_is_taken_from_tf115_finds_every_name_that_it_uses(module):
    for name in pieces.TAKEN[module][1].split():
        function = pieces.old_function(importlib.import_module(module), name)
        assert global_names(function.__code__) <= {*function.__globals__, *vars(builtins)}, name
