"""`python -m tfs_core` is `tfs`."""

from tfs_core.cli import main

main()
