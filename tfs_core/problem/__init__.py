"""Arrays for the algorithms: the problem, its outcome, preparation, folds and copies."""
