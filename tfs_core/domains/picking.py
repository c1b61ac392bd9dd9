"""Sources chosen by looking at the target's labels, which can then no longer test them."""

from collections.abc import Sequence

from tfs_core.domains.domains import Domains

_PICKED = "These sources were picked by looking at all target rows."


def pick_sources(d: Domains, names: Sequence[str]) -> Domains:
    """The domains with only sources chosen from a ranking, noted so that no verdict trusts them."""
    fewer = d.with_sources(names)
    return fewer if was_picked(d) else fewer.replace(notes=[*d.options["notes"], _PICKED])


def was_picked(d: Domains) -> bool:
    return _PICKED in d.options["notes"]
