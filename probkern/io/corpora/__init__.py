"""Read and write sentences and their tags."""
