"""The soft top K, and the vectors that it is written in."""
