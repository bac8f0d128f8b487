"""A made-up language with endings, ambiguous words and a long tail. Its tags are true by construction."""

from pathlib import Path

import numpy as np

ENDINGS = {"NOUN": "on", "VERB": "es", "ADJ": "ic"}
NEXT = {
    None: ["DET", "DET", "NOUN"],
    "DET": ["ADJ", "NOUN", "NOUN"],
    "ADJ": ["NOUN", "ADJ", "NOUN"],
    "NOUN": ["VERB", "VERB", "PUNCT", "NOUN"],
    "VERB": ["DET", "DET", "PUNCT", "ADJ"],
}


def word(tag, rng):
    if tag not in ENDINGS:
        return "." if tag == "PUNCT" else str(rng.choice(["the", "the", "a"]))
    rank = int(rng.zipf(1.3)) % 5000
    stem = "".join("bdgklmnprt"[int(digit)] + "a" for digit in str(rank))
    return stem + (ENDINGS[tag] if rng.random() < 0.7 else "")


def corpus(n, seed):
    rng, tags = np.random.default_rng(seed), []
    for _ in range(n):
        tags.append(own := [])
        while not own or own[-1] != "PUNCT":
            own.append(str(rng.choice(NEXT[own[-1] if own else None])))
    return [[word(tag, rng) for tag in own] for own in tags], tags


def write(path, sentences, tags):
    """As word/TAG."""
    pairs = (zip(*pair, strict=True) for pair in zip(sentences, tags, strict=True))
    Path(path).write_text("".join(" ".join(f"{w}/{t}" for w, t in own) + "\n" for own in pairs))
    return path
