"""Sentence embeddings from a pretrained model or a function, computed once for each text."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._run.blocks import spans
from ..._run.memory import require_memory
from ..._run.progress import progress
from .pretrained import EXAMPLE, Embed, open_model

EmbedLike = str | os.PathLike | Embed
_TEXTS_PER_CALL = 512
_MOST_REMEMBERED = 2**26  # numbers, beyond those of the latest texts


def check_embed(embed: object) -> None:
    if isinstance(embed, type) or not (isinstance(embed, str | os.PathLike) or callable(embed)):
        raise TypeError(
            f"`embed` must be a model's name such as {EXAMPLE!r}, its folder, or a function from a "
            f"list of texts to their vectors, got {embed!r}."
        )
    if isinstance(embed, str) and not embed.strip():
        raise ValueError(f"`embed` is empty. Name a model, such as {EXAMPLE}.")


class Embedder:
    """A named model is opened when it is first needed, so loading a labeller fetches nothing.

    `probe` is what the model gave for a fixed text when it was first opened.
    """

    def __init__(self, model: EmbedLike, probe: np.ndarray | None = None) -> None:
        self.model = os.fspath(model) if isinstance(model, os.PathLike) else model
        self.probe = probe
        self._opened: Embed | None = None
        self._known: dict[str, np.ndarray] = {}

    def __reduce__(self) -> tuple:
        return Embedder, (self.model, self.probe)

    def _function(self) -> Embed:
        if not isinstance(self.model, str):
            return self.model
        if self._opened is None:
            opened = open_model(self.model)
            probe = np.asarray(opened(["Is this the same model?"]))
            if self.probe is None:
                self.probe = probe
            elif probe.shape != self.probe.shape or np.linalg.norm(probe - self.probe) > 0.02:
                raise ValueError(
                    f"The embedding model {self.model!r} is not the one that this labeller was "
                    "fitted with. Put that one back, or fit again."
                )
            self._opened = opened
        return self._opened

    def vectors(self, texts: Sequence[str], width: int | None = None) -> list[np.ndarray]:
        """One for each text. `width` is that of earlier vectors, if there were any."""
        known = self._known
        if len(known) * (width or 0) > _MOST_REMEMBERED:
            known = self._known = {text: known[text] for text in texts if text in known}
        new = [text for text in dict.fromkeys(texts) if text not in known]
        for span in progress(spans(len(new), _TEXTS_PER_CALL), "Embedding"):
            found = _checked(self._function()(new[span]), new[span], width)
            width = found.shape[1]
            if span.start == 0:
                require_memory(
                    12 * len(new) * width, f"Embedding {len(new):,} texts", "Give fewer."
                )
            known.update(zip(new[span], found, strict=True))
        return [known[text] for text in texts]


def _checked(found: object, texts: list[str], width: int | None) -> np.ndarray:
    if isinstance(found, Iterator):
        found = list(found)
    elif isinstance(found, sparse.sparray | sparse.spmatrix):
        found = found.toarray()
    try:
        vectors = np.asarray(found).astype(np.float32)
    except (TypeError, ValueError):
        raise ValueError(
            f"`embed` must give an array of numbers with a row for each text, got {found!r:.60}."
        ) from None
    if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size:
        raise ValueError(
            f"`embed` must give a row of numbers for each text in a list, but for {len(texts):,} "
            f"texts it gave the shape {vectors.shape}."
        )
    if width not in (None, vectors.shape[1]):
        raise ValueError(f"`embed` gave vectors of length {vectors.shape[1]:,} after {width:,}.")
    if not (are_finite := np.isfinite(vectors).all(axis=1)).all():
        raise ValueError(f"`embed` gave NaN or infinity for {texts[are_finite.argmin()]!r:.60}.")
    return vectors


class Embedding(NamedTuple):
    """One column's embeddings, centred, with a mean square length of 1."""

    embedder: Embedder
    mean: np.ndarray
    spread: float

    @classmethod
    def fit(cls, embedder: Embedder, texts: list[str]) -> "Embedding":
        vectors = np.array(embedder.vectors(texts), float)
        return cls(embedder, vectors.mean(axis=0), float(np.sqrt(vectors.var(axis=0).sum())) or 1.0)

    @property
    def width(self) -> int:
        return self.mean.size

    def features(self, texts: Sequence[str]) -> np.ndarray:
        """A row for each text, of zeros if it is blank."""
        present = [i for i, text in enumerate(texts) if text.strip()]
        vectors = self.embedder.vectors([texts[i].strip() for i in present], self.width)
        out = np.zeros((len(texts), self.width), np.float32)
        for i, vector in zip(present, vectors, strict=True):
            out[i] = (vector - self.mean) / self.spread
        return out
