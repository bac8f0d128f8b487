"""A made-up language with endings, ambiguous words and a long tail. Its tags are true by construction."""

import zlib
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


def conllu(sentences, *, text=True, spaces=True):
    """From lists of (surface, [(word, tag), …], whether a space follows)."""
    lines = []
    for tokens in sentences:
        if text:
            lines.append(f"# text = {raw(tokens)}")
        n = 0
        for surface, words, space in tokens:
            misc = "SpaceAfter=No" if spaces and not space else "_"
            if len(words) > 1:
                lines.append(f"{n + 1}-{n + len(words)}\t{surface}" + "\t_" * 7 + f"\t{misc}")
                misc = "_"
            for form, tag in words:
                n += 1
                lines.append(f"{n}\t{form}\t_\t{tag}" + "\t_" * 5 + f"\t{misc}")
        lines.append("")
    return "\n".join(lines) + "\n"


def raw(tokens):
    return "".join(surface + " " * space for surface, _, space in tokens).strip()


def unspaced(n, seed, shift=0):
    """Sentences for `conllu` in ideographs, whose rarer words are hard to part."""
    sentences = []
    for words, tags in zip(*corpus(n, seed), strict=True):
        forms = []
        for form, tag in zip(words, tags, strict=True):
            code = zlib.crc32(form.encode())
            signs = [chr(0x4E00 + shift + (code >> 8 * k) % 150) for k in range(1 + code % 3)]
            forms.append(
                {"PUNCT": "。", "DET": "這" if form == "the" else "那"}.get(tag, "".join(signs))
            )
        sentences.append([(f, [(f, tag)], False) for f, tag in zip(forms, tags, strict=True)])
    return sentences


def written_words(output):
    """Each word of unspaced CoNLL-U by its span, with its tag and MISC."""
    found, at = {}, 0
    for fields in (line.split("\t") for line in output.splitlines() if line[:1].isdigit()):
        found[at, at := at + len(fields[1])] = fields[3], fields[9]
    return found
