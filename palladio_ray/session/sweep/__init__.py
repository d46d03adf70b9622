"""Many sessions as one job: each outcome, in each subset, with each model."""
