"""Which experiments a session has, and each of them as a pure function of (dataset, settings, item)."""
