"""graphrt.lock: the choices of an install, so that the next one, on any machine, makes the same."""

from __future__ import annotations

import dataclasses
import json
import re
from pathlib import Path

from graphrt._files import write_atomically
from graphrt.errors import InputError
from graphrt.legacy.packages.declared import Wish

NAME = "graphrt.lock"
_FORMAT = 1


@dataclasses.dataclass
class Lock:
    added: list[str] = dataclasses.field(default_factory=list)  # Requirements given as arguments.
    skipped: list[str] = dataclasses.field(default_factory=list)
    packages: dict[str, dict[str, str]] = dataclasses.field(default_factory=dict)  # {"asked": ..., "chosen": ...}

    @classmethod
    def read(cls, project: Path) -> Lock:
        file = project / NAME
        if not file.exists():
            return cls()
        try:
            content = json.loads(file.read_bytes())
            if content["format"] != _FORMAT:
                raise ValueError(f"its format is {content['format']}, and this graphrt reads {_FORMAT}")
            packages = {
                name: {key: str(entry[key]) for key in ("asked", "chosen")}
                for name, entry in content["packages"].items()
            }
            return cls([*map(str, content["added"])], [*map(str, content["skipped"])], packages)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"Cannot read {file} ({error}). Restore it, or delete it to choose afresh.") from None

    def write(self, project: Path) -> None:
        content = {"format": _FORMAT, **dataclasses.asdict(self), "added": [*map(without_credentials, self.added)]}
        write_atomically(project / NAME, json.dumps(content, indent=2, sort_keys=True).encode() + b"\n")

    def recorded(self, wish: Wish) -> str | None:
        """The version or commit chosen before, unless the wish has changed since."""
        entry = self.packages.get(wish.name)
        return entry["chosen"] if entry and entry["asked"] == asked(wish) else None


def asked(wish: Wish) -> str:
    return without_credentials(wish.requirement.url or str(wish.requirement.specifier))


def without_credentials(text: str) -> str:
    """The file is meant to be committed."""
    return re.sub(r"(https?://)[^/\s]*@", r"\1", text)
