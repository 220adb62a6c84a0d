import importlib
import pickle
import sys
import types

import numpy as np
import pytest

from graphrt._patching import by_caller, hooks, lazy, listing, patches
from graphrt._patching.patches import patch, patch_everywhere


def doubled(function):
    """Gives twice as much."""
    return lambda *args: 2 * function(*args)


def as_modern(expression, **scope):
    return eval(compile(expression, pickle.__file__, "eval"), scope)


@pytest.fixture
def package(tmp_path, monkeypatch, request):
    """Writes the modules of a package with a name of its own, and gives that name."""
    name = f"package_{request.node.originalname}"

    def write(**modules):
        (tmp_path / name).mkdir()
        for module, source in {"__init__": "", **modules}.items():
            (tmp_path / name / f"{module}.py").write_text(source)
        return name

    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    monkeypatch.setattr(patches, "_active", {})
    return write


class Base:
    def size(self):
        return 1

    @classmethod
    def kind(cls):
        return cls.__name__


def test_a_patch_has_a_name_and_a_reason_until_it_is_removed():
    class Child(Base):
        pass

    with patch(Child, "size", wrap=doubled) as made, patch(Child, "kind", wrap=doubled):
        assert (Child().size(), Base().size(), Child.kind(), Child.size.__name__) == (2, 1, "ChildChild", "size")
        assert f"{made.name}\n      Gives twice as much." in listing.describe()
        assert made.name.endswith("Child.size")
    assert "size" not in vars(Child)
    assert made not in patches.active()


def test_a_patch_without_a_reason_is_refused():
    with pytest.raises(TypeError, match="needs why="):
        patch(Base, "size", 3)
    assert Base().size() == 1


def test_removing_a_patch_keeps_a_later_one():
    owner = types.SimpleNamespace(size=lambda: 1)
    first, second = patch(owner, "size", wrap=doubled), patch(owner, "size", wrap=doubled)
    first.remove()
    assert owner.size() == 4
    second.remove()


def test_a_type_written_in_c_is_patched_and_locked_again():
    with patch(np.ndarray, "twice", lambda self: [*self, *self], why="A trial."):
        assert np.arange(1).twice() == [0, 0]
    assert not hasattr(np.ndarray, "twice")
    with pytest.raises(TypeError):
        np.ndarray.twice = None


def test_a_patch_waits_for_its_module(package):
    name = package(shapes="class Box:\n def size(self): return 1\ndef one(): return 1")
    made = patch(f"{name}.shapes:Box", "size", wrap=doubled)
    patch(f"{name}.shapes", "one", wrap=doubled).remove()
    assert made.waiting and name not in sys.modules
    assert "wait for an import" in listing.describe()
    shapes = importlib.import_module(f"{name}.shapes")
    assert (shapes.Box().size(), shapes.one(), made.waiting) == (2, 1, False)


def test_patch_everywhere_wraps_once_in_earlier_and_later_modules(package):
    name = package(home="def one(): return 1", early="from .home import one", late="from .home import one")
    early = importlib.import_module(f"{name}.early")
    patch_everywhere(f"{name}.home:one", doubled, within=name)
    assert early.one is importlib.import_module(f"{name}.late").one
    assert early.one() == 2


@pytest.mark.parametrize("in_c", [True, False])
def test_old_only_shows_to_old_code_alone(in_c, monkeypatch):
    if not in_c:
        monkeypatch.setattr(by_caller, "_compiled", None)
    elif by_caller._compiled is None:
        pytest.skip("built without a C compiler")
    module, cls = types.ModuleType("library"), type("Thing", (Base,), {})
    module.one = lambda: 1
    with (
        patch(module, "one", wrap=doubled, old_only=True),
        patch(module, "one", wrap=doubled, old_only=True),
        patch(module, "gone", 5, why="Removed.", old_only=True),
        patch(cls, "size", wrap=doubled, old_only=True),
        patch(cls, "size", wrap=doubled, old_only=True),
    ):
        probe = "module.one(), hasattr(module, 'gone'), cls().size()"
        assert eval(probe) == (4, True, 4)
        assert as_modern(probe, module=module, cls=cls) == (1, False, 1)
        module.one = lambda: "the program's own"
        assert module.one() == "the program's own"
    assert (hasattr(module, "gone"), cls().size()) == (False, 1)


def test_the_finder_chooses_files_and_explains_the_rest(package):
    name = package(real="value = 1", other="value = 2")
    seen = []
    hooks.after_import(f"{name}.real", lambda module: seen.append(module.value))
    other = importlib.util.find_spec(f"{name}.other").origin
    hooks.choose_spec(lambda path, _: importlib.util.spec_from_file_location(path, other), f"{name}.real")
    hooks.provide_under(name, lambda path: lazy.LazyModule(path, str.upper, lambda: ["a", "_b"]))
    assert (importlib.import_module(f"{name}.real").value, seen) == (2, [2])
    assert importlib.import_module(f"{name}.other").value == 2
    made = importlib.import_module(f"{name}.absent")
    assert (made.a, made.__all__) == ("A", ["a"])
    assert pickle.loads(pickle.dumps(made)) is made
