"""The release, apart from the package's face so that inner modules may read it."""

__version__ = "0.1.0"
