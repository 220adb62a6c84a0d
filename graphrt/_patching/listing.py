"""What graphrt has changed in this process, and why: the text of `graphrt doctor --patches`."""

from __future__ import annotations

import collections

from graphrt._patching import hooks, names, patches


def describe() -> str:
    """Patches that share a reason stand together. Import the libraries of interest first, or theirs show as waiting."""
    groups: dict[tuple[bool, str], dict[str, None]] = collections.defaultdict(dict)
    for patch in patches.active():
        groups[patch.waiting, patch.why][patch.name + (" (old code only)" if patch.old_only else "")] = None
    lines = []
    for waiting, title in ((False, "Active patches"), (True, "Patches that wait for an import")):
        chosen = sorted((sorted(group), why) for (state, why), group in groups.items() if state == waiting)
        if chosen:
            lines += [f"{title}:"]
            for group, why in chosen:
                lines += [*(f"  {name}" for name in group), f"      {why}"]
            lines += [""]
    for title, paths in (
        ("Modules that graphrt supplies", hooks.supplied()),
        ("Old names, found when first used", [row.old for row in names.recorded()]),
    ):
        counts = collections.Counter(path.partition(".")[0] for path in paths)
        lines += [f"{title}:", *(f"  {package}: {count}" for package, count in sorted(counts.items())), ""]
    return "\n".join(lines).rstrip()
