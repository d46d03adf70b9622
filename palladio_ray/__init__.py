"""Is there a signal in a few samples with many features, and which features carry it?"""

__version__ = "0.1.0"
