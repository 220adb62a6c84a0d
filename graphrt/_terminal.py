"""Users' text, made safe to show."""


def printable(text: str) -> str:
    """One line of limited length, in which a terminal finds nothing to obey."""
    shown = "".join(character if character.isprintable() else repr(character)[1:-1] for character in text[:300])
    return shown if len(text) <= 300 else shown + "..."
