"""The map over blocks, BLAS's threads, interrupts, progress, and checks of input and memory."""
