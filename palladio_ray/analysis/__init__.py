"""From a session's stored parts to its summary tables, a block of experiments at a time."""
