def install(version: str) -> None:
    """Register the import hooks."""
