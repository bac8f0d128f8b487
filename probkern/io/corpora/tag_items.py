"""What a tagger's results put in CoNLL-U's tag column and in MISC."""

from collections.abc import Iterable, Iterator

from ...tagging.tags import Tags
from .conllu import escaped, item_name

Change = tuple[str, str] | None  # a word's tag and our items, or None to leave its line alone


def check_tags(tags: Iterable[str]) -> None:
    if spaced := [tag for tag in tags if tag.split() != [tag]]:
        raise ValueError(f"The tag {spaced[0]!r} has a space in it, which CoNLL-U does not allow.")


def changes_of(
    result: Tags, column: str, marks: Iterable[str | None]
) -> Iterator[tuple[str, Change]]:
    """Each word's status and change. `marks` are those of its `History`."""
    name, found, tags = item_name(column), result._decided, result._names.tolist()
    spelt, chains = [*map(escaped, tags)], result._fitted.chains
    measure, listing = ("Score", "Candidates") if chains else ("Bound", "CandidateBounds")
    # Rounded down, so that a bound stays one.
    chances, scores = ((1000 * v + 1e-7).astype(int) for v in (found.chances, found.scores))
    columns = (v.tolist() for v in (found.given, found.accepted, found.best, chances, scores))
    for mark, given, accepted, best, chance, score in zip(marks, *columns, strict=True):
        if given or mark:
            yield (
                "given" if given else "cleared",
                (given or "_", f"{name}Status={mark}") if mark else None,
            )
        elif accepted:
            yield (
                "tagged",
                (tags[best[0]], f"{name}={spelt[best[0]]}|{name}{measure}={score / 1000:g}"),
            )
        else:
            pairs = zip(best, chance, strict=True)
            listed = [f"{spelt[t]}:{p / 1000:g}" for t, p in pairs if p >= 10 or t == best[0]]
            yield "open", ("_", f"{name}{listing}={','.join(listed)}")
