"""C4.5 decision trees (Quinlan 1993, with his 1996 treatment of numbers)."""
