"""Everything about a user's own scikit-learn estimator. `adapter` is the way in."""
