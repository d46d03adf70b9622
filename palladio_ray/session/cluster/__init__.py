"""Handing a session to a Ray cluster, and following it there."""
