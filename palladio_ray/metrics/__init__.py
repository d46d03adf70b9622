"""Metrics, curves and confusion matrices: arrays in, arrays out."""
