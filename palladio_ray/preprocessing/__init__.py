"""What happens to values before a model sees them. Whatever is learned, is learned in the fold."""
