"""Which part of an observation an input gets, if the user hasn't said."""

from __future__ import annotations

from typing import Any

from graphrt.envs import spaces
from graphrt.envs.parts import Feed, Member
from graphrt.errors import InputError
from graphrt.spec import Spec

Path = tuple[Any, ...]


def under(space: Any, key: Any, argument: str = "key") -> tuple[Path, Any]:
    """A member's path and space. A tuple of keys reaches a nested one."""
    path = () if key is None else tuple(key) if isinstance(key, tuple | list) else (key,)
    for depth, step in enumerate(path):
        parts = spaces.members(space)
        if spaces.kind_of(space) == "Tuple" and isinstance(step, int) and step < 0:
            step += len(parts)
        if step not in parts:
            choices = f"Its keys are: {', '.join(map(repr, parts))}." if parts else f"Leave {argument}= out."
            raise InputError(
                f"{argument}={key!r} isn't in the observation space: {space} has no {path[depth]!r}. {choices}"
            )
        space, path = parts[step], (*path[:depth], step, *path[depth + 1 :])
    return path, space


def box_to_preprocess(space: Any, path: Path) -> Member:
    """Steps take their shape from the env, so no shape can pick the member: it is the one Box, or the one image."""
    boxes = {inner: leaf for inner, leaf in spaces.leaves(space, path).items() if spaces.kind_of(leaf) == "Box"}
    chosen = boxes if len(boxes) == 1 else {inner: box for inner, box in boxes.items() if len(box.shape) > 1}
    if len(chosen) != 1:
        fix = f"Pass key= one of: {', '.join(map(_key_text, boxes))}." if boxes else "Leave the preprocessing out."
        raise InputError(f"Expected one Box to preprocess, found {len(boxes)} in {space}. {fix}")
    return Member(*next(iter(chosen.items())))


def select(space: Any, path: Path, wanted: Spec) -> Feed:
    """The one member that fits; or all of a Tuple's, whose order is the env's own."""
    leaves = spaces.leaves(space, path)
    members = [
        Member(inner, leaf) for inner, leaf in leaves.items() if spaces.kind_of(leaf) not in (None, "Dict", "Tuple")
    ]
    fitting = [(member, found) for member in members if (found := Feed.fitting([member], wanted))]
    if len(fitting) > 1:
        keys = ", ".join(_key_text(member.path) for member, _ in fitting)
        raise InputError(f"Several parts of the observation fit the encoder's {wanted}. Pass key= one of: {keys}.")
    if fitting:
        return fitting[0][1]
    whole = Feed.fitting(members, wanted) if len(members) == len(leaves) > 1 else None
    if whole and _holds_dict(space):
        raise InputError(
            f"No member of the observation fits the encoder's {wanted}. Their widths add up to it, but a Dict doesn't "
            f"say in which order the model was trained on them. Pass inputs=[{', '.join(map(_key_text, leaves))}] in "
            "that order."
        )
    if whole:
        return whole
    found_text = ", ".join(
        (f"{_key_text(inner)}: " if inner else "") + _describe(leaf) for inner, leaf in leaves.items()
    )
    raise InputError(
        f"The encoder expects observations of {wanted}, but the env gives {found_text}. Use the env that "
        "the encoder was trained on, with the same preprocessing, or say what it takes with inputs=."
    )


def _holds_dict(space: Any) -> bool:
    return spaces.kind_of(space) == "Dict" or any(map(_holds_dict, spaces.members(space).values()))


def _key_text(path: Path) -> str:
    return repr(path[0] if len(path) == 1 else path)


def _describe(space: Any) -> str:
    return f"{space.dtype} {space.shape}" if spaces.kind_of(space) == "Box" else str(space)
