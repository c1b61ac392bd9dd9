"""Where two domains differ: MMD and permutation tests."""
