"""Write a tagger's results as CoNLL-U."""

import re

from ..._run.checks import check_choice, check_flag
from ..._run.types import FilePath
from ...tagging.tags import Tags, column_of, corrections_in, decisions_of
from ...tagging.tokenisation.rules import Rules
from ..output import replacing_text
from .conllu import COLUMNS, mark_cut, sentence_block
from .corpus import check_path
from .misc_items import by_person, changes_of, check_tags, rewritten


def write_tags(
    result: Tags, path: FilePath, *, column: str | None = None, all: bool = False
) -> None:
    """Write what `Tagger.label` returned as CoNLL-U, with the same items in MISC as ``probkern tag``.

    Those let `read_corpus` tell a person's corrections from the tagger's own tags. The file holds the
    words, their spaces and their tags: to keep the other columns of a treebank, use `tag_file`.

    Parameters
    ----------
    result : Tags
        What you have changed in its `tags` is written as a person's correction.
    path : path
        A name that ends in .gz is gzipped. The file appears whole or not at all.
    column : {"upos", "xpos"}, optional
        By default "upos", unless the tagger was stored by ``probkern tag --column xpos``.
    all : bool, default=False
        Write the best guess for the other words too, marked as outside the guarantee.

    Examples
    --------
    >>> import pathlib, tempfile, probkern as pk
    >>> sentences = [["the", f"thing{i}"] for i in range(100)]
    >>> tagger = pk.Tagger(method="bounds").fit(sentences, [["DET", "NOUN"]] * 100)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     pk.write_tags(tagger.label([["The"]]), path := pathlib.Path(folder, "out.conllu"))
    ...     print(path.read_text())
    # sent_id = 1
    # text = The
    1 The _ DET _ _ _ _ _ PkUpos=DET|PkUposBound=0.977
    """
    if not isinstance(result, Tags):
        raise TypeError(f"write_tags takes what Tagger.label returns, got {type(result).__name__}.")
    check_path(path)
    column = check_choice(column_of(result) if column is None else column, "column", COLUMNS)
    decisions = decisions_of(result)
    text = decisions.text
    given = decisions.given.tolist()
    corrections = corrections_in(result)
    check_tags(filter(None, {*decisions.names, *given, *corrections.values()}))
    for form in text.forms:
        if re.search(r"[\t\n\r\0]", form):
            raise ValueError(
                f"The word {form!r} has a NUL, a tab or a line break, which CoNLL-U does not allow."
            )
    outcomes = changes_of(decisions, column, [None] * len(given), guess_all=check_flag(all, "all"))
    changes = [change for _, change in outcomes]
    for i, tag in corrections.items():
        changes[i] = by_person(tag, column)
    sentences = zip(result.sentences, text.pieces(given), text.pieces(changes), strict=True)
    with replacing_text(path) as file:
        for number, (words, tags, own) in enumerate(sentences, 1):
            if words:
                block = sentence_block(0, number, words, tags, column)
                if not isinstance(decisions.fitted.tokeniser, Rules):
                    mark_cut(block)
                file.write(rewritten(block, column, own).encode())
