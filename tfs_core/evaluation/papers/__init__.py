"""A released address of `tfs_core.papers`."""
