"""Every transfer method as a scikit-learn estimator."""
