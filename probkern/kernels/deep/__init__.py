"""The kernel of a fully connected network."""
