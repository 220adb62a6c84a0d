"""Users' text, made safe to show."""


def printable(text: str) -> str:
    """One line of limited length, in which a terminal finds nothing to obey."""
    return _escaped(text) if len(text) <= 300 else _escaped(text[:300]) + "..."


def printable_lines(text: str) -> str:
    return "\n".join(map(_escaped, text.split("\n")))


def _escaped(line: str) -> str:
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in line)
