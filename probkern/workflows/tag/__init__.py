"""Tag a corpus in a file."""
