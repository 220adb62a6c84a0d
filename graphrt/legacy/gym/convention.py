"""Which gym the process imitates. `install` sets it once, before anything else in this folder runs."""

version = "0.15"

# The release whose behaviour each convention follows where its range of releases disagrees.
RELEASES = {"0.15": "0.15.7", "0.25": "0.25.2"}


def is_classic() -> bool:
    """gym 0.9 to 0.21: four values from every step, RandomState streams, float64 observations."""
    return version == "0.15"


def of_release(release: str) -> str:
    """The convention that a release such as "0.17.3" speaks by itself."""
    numbers = tuple(int(part) for part in release.split(".")[:2] if part.isdigit())
    return "0.15" if numbers < (0, 22) else "0.25" if numbers < (0, 26) else "0.26"
