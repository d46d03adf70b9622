"""A file's cells as a table, whatever they mean."""
