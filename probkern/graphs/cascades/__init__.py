"""Learn from observed cascades: the arcs' probabilities, the next adopter and the final size."""
