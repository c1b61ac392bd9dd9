"""A released address of `tfs_core.papers.swarm`."""

from tfs_core.papers.swarm import reproduce_swarm

__all__ = ["reproduce_swarm"]
