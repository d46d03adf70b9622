"""What is done with a finished session: predict, compare and query."""
