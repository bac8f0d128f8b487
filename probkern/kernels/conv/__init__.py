"""The kernel of a convolutional network."""
