"""What a table means: its orientation, ids, outcome and features."""
