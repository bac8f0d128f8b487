"""The map over blocks, progress, and checks of input and memory."""
