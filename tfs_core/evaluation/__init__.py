"""Nested tests of whether transfer helps."""
