"""The elastic net's path solver. `solver` is the way in; docs/solver.md explains the method."""
