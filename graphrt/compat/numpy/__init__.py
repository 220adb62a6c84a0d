def install() -> None:
    """Register the import hooks."""
