"""The entity linker."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .._run.checks import check_flag, check_integer, check_number, check_positive
from .._run.progress import progress
from .decisions import Decision, decisions
from .documents import Document, Widths, check_golds, check_widths, each_document, first_widths
from .features import LOCAL, PAIR, gold_links
from .scoring import Scored, encode
from .training import example, train


class EntityLinker(BaseEstimator):
    """Choose an entity for each mention, attending to the K other mentions that support it best.

    A candidate's score is that of its local features, plus the soft top K of the support from the
    document's other mentions (Globerson et al., 2016). It is trained with a hinge loss.

    A document is a dict whose "mentions" each have "candidates", and may have "text" and "gold" (an
    id). A candidate has an "id", and may have "title", "inlinks", "links" (a list of ids) and your
    own "features". The document may have "pairs" of ``[id, id, features]``: what the second entity
    says for the first.

    Parameters
    ----------
    k : float, default=8
        0 uses local features alone, and ``math.inf`` sums over all mentions.
    beta : float, default=1.0
        The sharpness of the attention. ``math.inf`` is the hard top K.
    remember : bool, default=False
        Also use how often training linked each text to each entity. That helps on documents about
        the same events as the training ones, and can hurt on others.
    n_epochs : int, optional
        By default 4, or enough for 500 steps of one document each.
    learning_rate : float, default=0.3
    random_state : int, default=0
        Fixes the order of the documents.

    Attributes
    ----------
    local_weights_, pair_weights_ : dict
        By the name of the feature. Your own are "feature 0", "feature 1" and so on.

    Examples
    --------
    >>> import probkern as pk
    >>> def document(town, state, gold=None):
    ...     towns = [{"id": f"{town}, {s}", "links": [s]} for s in ("Ohio", "Iowa")]
    ...     return {"mentions": [{"candidates": towns, "gold": gold}, {"candidates": [{"id": state}]}]}
    >>> linker = pk.EntityLinker(k=8).fit([document("Dayton", "Ohio", "Dayton, Ohio")])
    >>> linker.predict([document("Toledo", "Iowa"), document("Toledo", "Ohio")])
    [['Toledo, Iowa', 'Iowa'], ['Toledo, Ohio', 'Ohio']]
    """

    def __init__(
        self,
        k: float = 8,
        *,
        beta: float = 1.0,
        remember: bool = False,
        n_epochs: int | None = None,
        learning_rate: float = 0.3,
        random_state: int = 0,
    ) -> None:
        self.k = k
        self.beta = beta
        self.remember = remember
        self.n_epochs = n_epochs
        self.learning_rate = learning_rate
        self.random_state = random_state

    def _checked_k_and_beta(self) -> tuple[float, float]:
        if self.k != math.inf:
            check_number(self.k, "k", "0 or more, or math.inf", lambda k: k >= 0)
        if self.beta != math.inf:
            check_number(self.beta, "beta", "positive, or math.inf", lambda beta: beta > 0)
        return float(self.k), float(self.beta)

    def fit(self, documents: Iterable[Mapping], y: None = None) -> Self:
        """Learn from the mentions whose gold is among their candidates. The rest still give support.

        Parameters
        ----------
        documents : iterable of dict
        y : ignored
            The labels are in the documents.

        Returns
        -------
        self
        """
        k, beta = self._checked_k_and_beta()
        rate = check_positive(self.learning_rate, "learning_rate")
        seed = check_integer(self.random_state, "random_state", 0)
        n_epochs = None if self.n_epochs is None else check_integer(self.n_epochs, "n_epochs", 1)
        remember = check_flag(self.remember, "remember")
        checked = list(each_document(documents))
        widths = first_widths(checked)
        links = [gold_links(document) if remember else [] for document in checked]
        memory = dict(Counter(link for own_links in links for link in own_links))
        examples = []
        for i, document in enumerate(progress(checked, "Reading documents")):
            check_widths(document, widths)
            if document.mentions:
                found = example(document, encode(document, widths.pair, memory, set(links[i])))
                if found is not None:
                    examples.append(found)
        if not examples:
            raise ValueError(
                "No mention has a 'gold' that is the id of one of its candidates, and of the same type."
            )
        for document in checked:
            check_golds(document)
        if n_epochs is None:
            n_epochs = max(4, math.ceil(500 / len(examples)))
        weights = train(examples, k, beta, n_epochs, rate, seed).tolist()
        local_names, pair_names = _feature_names(widths)
        self.local_weights_ = dict(zip(local_names, weights[: len(local_names)], strict=True))
        self.pair_weights_ = dict(zip(pair_names, weights[len(local_names) :], strict=True))
        self._memory = memory
        return self

    def _decide(self, document: Document, *, explain: bool) -> list[Decision]:
        widths = Widths(
            local=len(self.local_weights_) - len(LOCAL), pair=len(self.pair_weights_) - len(PAIR)
        )
        check_widths(document, widths)
        found = []
        if document.mentions:
            local_names, pair_names = _feature_names(widths)
            weights = [self.local_weights_[name] for name in local_names]
            weights += [self.pair_weights_[name] for name in pair_names]
            encoded = encode(document, widths.pair, self._memory)
            scored = Scored(encoded, np.array(weights), *self._checked_k_and_beta())
            found = decisions(document, scored, explain=explain)
        pairs = zip(document.places, document.texts, strict=True)
        return [Decision(text) if i is None else found[i] for i, text in pairs]

    def _entities(self, documents: Iterable[Mapping]) -> Iterator[tuple[Document, list]]:
        check_is_fitted(self, "pair_weights_")
        for document in progress(each_document(documents), "Linking"):
            yield document, [d.entity for d in self._decide(document, explain=False)]

    def predict(self, documents: Iterable[Mapping]) -> list[list]:
        """Choose among each mention's candidates. It never answers that none of them is right.

        Parameters
        ----------
        documents : iterable of dict
            Any "gold" is ignored.

        Returns
        -------
        list of list
            For each document an id for each mention, or None for one without candidates.
        """
        return [entities for _, entities in self._entities(documents)]

    def score(self, documents: Iterable[Mapping], y: None = None) -> float:
        """Give the share linked rightly, of the mentions that have a gold.

        Parameters
        ----------
        documents : iterable of dict
        y : ignored

        Returns
        -------
        float
        """
        right = []
        for document, entities in self._entities(documents):
            check_golds(document)
            pairs = zip(entities, document.golds, strict=True)
            right += [entity == gold for entity, gold in pairs if gold is not None]
        if not right:
            raise ValueError("No mention has a 'gold' to score against.")
        return float(np.mean(right))

    def explain(self, document: Mapping) -> list[Decision]:
        """Give each mention's entity, with the mentions attended to.

        Parameters
        ----------
        document : dict
            A single document.

        Returns
        -------
        list of Decision
        """
        check_is_fitted(self, "pair_weights_")
        if isinstance(document, list | tuple):
            raise TypeError("explain takes a single document, not a list of them.")
        (checked,) = each_document([document])
        return self._decide(checked, explain=True)


def _feature_names(widths: Widths) -> tuple[list[str], list[str]]:
    """The local and the pair ones, with the user's own after the built-in ones."""
    users = [f"feature {i}" for i in range(max(widths))]
    return [*LOCAL, *users[: widths.local]], [*PAIR, *users[: widths.pair]]
