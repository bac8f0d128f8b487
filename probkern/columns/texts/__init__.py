"""Free text as vectors: TF-IDF of its n-grams, and sentence embeddings."""
