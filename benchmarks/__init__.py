"""Timings beside peers, and simulations of the statistics. `python -m benchmarks` runs the timings."""
