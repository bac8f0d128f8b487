"""Tag the words of sentences at a stated precision."""
