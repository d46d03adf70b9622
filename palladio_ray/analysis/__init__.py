"""From a session's stored parts to its summary tables, a thousand experiments at a time."""
