"""The parts of the PASS page."""
