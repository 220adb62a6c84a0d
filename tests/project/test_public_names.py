"""The public surface. Programs rely on every line of public_names.txt, so a release may only add to it."""

import inspect
import re
from importlib import metadata
from pathlib import Path

import click

import graphrt
from graphrt import preprocessing
from graphrt.cli import main


def signature(function):
    parameters = [p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values()]
    return str(inspect.Signature([p for p in parameters if p.name not in ("self", "cls")]))


def describe(name, value):
    if not inspect.isclass(value):
        yield f"{name}{signature(value)}"
    elif issubclass(value, BaseException):
        yield f"{name} < {', '.join(base.__name__ for base in value.__bases__)}"
    else:
        # Only load_encoder makes an Encoder.
        yield name if value is graphrt.Encoder else f"{name}{signature(value)}"
        for key, member in inspect.getmembers(value):
            if not key.startswith("_") or key == "__call__" and inspect.isfunction(member):
                yield f"{name}.{key}{signature(member) if inspect.isfunction(member) else ''}"


def surface(pytest_options):
    for module in (graphrt, preprocessing):
        for name in sorted(module.__all__):
            yield from describe(f"{module.__name__}.{name}", getattr(module, name))
    for name, command in sorted(main.commands.items()):
        for parameter in command.params:
            choices = "|".join(parameter.type.choices) if isinstance(parameter.type, click.Choice) else ""
            yield " ".join(["graphrt", name, *parameter.opts, *parameter.secondary_opts, choices]).strip()
    yield from sorted(f"pytest {flag}" for option in pytest_options for flag in option.names())
    yield from sorted(f"graphrt[{extra}]" for extra in metadata.metadata("graphrt").get_all("Provides-Extra"))


def test_the_public_surface_is_the_pinned_one(pytestconfig):
    pinned = Path(__file__).with_name("public_names.txt").read_text(encoding="utf-8").splitlines()
    assert list(surface(pytestconfig._parser.getgroup("graphrt").options)) == pinned


def test_every_extra_that_a_message_names_exists():
    sources = "".join(file.read_text(encoding="utf-8") for file in Path(graphrt.__file__).parent.rglob("*.py"))
    named = set(re.findall(r"pip install 'graphrt\[(\w+)\]'", sources))
    assert named and named <= set(metadata.metadata("graphrt").get_all("Provides-Extra"))
