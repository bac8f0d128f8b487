"""Tag a corpus in a file: read the tagged sentences, fit or load a tagger, and stream the text."""

import io
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from .._run.checks import check_flag, check_integer
from .._run.types import FilePath
from ..io.corpora.conllu import UNIVERSAL_TAGS
from ..io.corpora.corpus import CorpusFile, Reading, check_options, open_corpus, read_whole
from ..io.corpora.formats import DESCRIPTIONS, Format
from ..io.corpora.misc_items import Status, check_tags, check_writable, read_history
from ..io.output import replacing_text
from ..selective.guarantee import check_goal
from ..selective.report import Notice
from ..tagging.tagger import Tagger, fitted_parts, set_tag_column, tag_column
from ..tagging.tokenisation import learn_tokeniser
from .files import Outputs, as_path, blaming, new_model, stored_model
from .tag_stream import TagStream
from .tag_summary import (
    LearntFromText,
    NotUniversal,
    ReadAs,
    Suspect,
    TagSummary,
    UnknownTags,
    WithdrawnTags,
)

_MOST_LEARNT_FROM_TEXT = 100_000  # words


def tag_file(
    text: FilePath,
    *,
    train: FilePath | Iterable[FilePath] = (),
    unlabelled: FilePath | Iterable[FilePath] = (),
    output: FilePath = "-",
    precision: float | None = None,
    confidence: float | None = None,
    method: str | None = None,
    per_class: bool | None = None,
    seed: int | None = None,
    suggest: int = 20,
    plot: FilePath | None = None,
    save_model: FilePath | None = None,
    model: FilePath | None = None,
    overwrite: bool = False,
    column: str | None = None,
    pretokenized: bool = False,
    retag: bool = False,
    gold: FilePath | None = None,
    format: Format | None = None,
    encoding: str | None = None,
) -> TagSummary:
    """Tag the words of a text as far as a stated precision allows, as ``probkern tag`` does.

    The output is CoNLL-U. The tagged sentences must be a random sample of the text: read the
    summary's `promise`, which is None if they plainly are not.

    Parameters
    ----------
    text : path
        In any format of `read_corpus`, as the other inputs are. "-" is standard input.
    train : path or list of paths
        Tagged sentences, picked at random. Needed unless `model` is given.
    unlabelled : path or list of paths, optional
        More raw text to learn words from.
    output : path, default="-"
        "-" is standard output. The file appears whole or not at all, gzipped if it ends in .gz.
    precision, confidence, method, per_class, seed : optional
        As for `Tagger`, with its defaults. `seed` is its `random_state`.
    suggest : int, default=20
        How many sentences to suggest for tagging next.
    plot : path, optional
        Draw precision against coverage there, as .png, .svg or .pdf.
    save_model : path, optional
        Store the fitted tagger there.
    model : path, optional
        Apply this stored tagger, and fit nothing.
    overwrite : bool, default=False
        Let `output` take the place of an input.
    column : {"upos", "xpos"}, optional
        Which tags to read and fill. By default "upos", or those that `model` was fitted on.
    pretokenized : bool, default=False
        Split plain text at spaces only.
    retag : bool, default=False
        Ignore and replace the tags that the text has.
    gold : path, optional
        Score the result against these tags, of the same sentences in the same order.
    format, encoding : str, optional
        As for `read_corpus`. `format` is that of `text` alone.

    Returns
    -------
    TagSummary

    Examples
    --------
    >>> import pathlib, tempfile, probkern as pk
    >>> folder = pathlib.Path(tempfile.mkdtemp())
    >>> train, text, out = folder / "train.txt", folder / "text.txt", folder / "out.conllu"
    >>> _ = train.write_text("".join(f"the/DET thing{i}/NOUN\\n" for i in range(100)))
    >>> _ = text.write_text("the end\\n")
    >>> pk.tag_file(text, train=train, output=out, method="bounds").n_tagged
    1
    >>> print(out.read_text().splitlines()[2])
    1 the _ DET _ _ _ _ _ PkUpos=DET|PkUposBound=0.977
    """
    text = as_path(text, "text")
    train, unlabelled = _as_paths(train, "train"), _as_paths(unlabelled, "unlabelled")
    gold = None if gold is None else as_path(gold, "gold")
    model = None if model is None else as_path(model, "model")
    if not train and model is None:
        raise ValueError("Give tagged sentences with `train`, or a stored model with `model`.")
    check_options("upos" if column is None else column, format, encoding)
    suggest = check_integer(suggest, "suggest", 0)
    retag = check_flag(retag, "retag")
    pretokenized = check_flag(pretokenized, "pretokenized")
    overwrite = check_flag(overwrite, "overwrite")
    inputs = [text, *train, *unlabelled, gold, model]
    outputs = Outputs.checked(inputs, output, save_model, plot, overwrite)
    goal = {
        "precision": precision,
        "confidence": confidence,
        "method": method,
        "per_class": per_class,
        "seed": seed,
    }
    if model is None:
        tagger = new_model(Tagger, goal)
        check_goal(tagger)
    else:
        settled = goal | {"train": train or None, "unlabelled": unlabelled or None}
        tagger = stored_model(model, Tagger, settled)
    fitted_on = tag_column(tagger)
    column = column or fitted_on or "upos"
    if fitted_on not in (None, column):
        raise ValueError(f"{model} was fitted on {fitted_on}, so it cannot fill {column}.")

    # The inputs close first, since Windows does not let an open file be replaced.
    with blaming(model), ExitStack() as written, ExitStack() as opened:
        reading = Reading(column=column, encoding=encoding, takes_format=False)
        training = _read_training(train, reading)
        if model is None:
            tokeniser, known = learn_tokeniser(training.sentences), training.tag_set()
        else:
            tokeniser, known = fitted_parts(tagger).tokeniser, frozenset(tagger.classes_)
        reading = replace(reading, pretokenized=pretokenized, tokeniser=tokeniser, tags=known)
        source = opened.enter_context(
            open_corpus(text, replace(reading, format=format, takes_format=True))
        )
        truth = None if gold is None else opened.enter_context(open_corpus(gold, reading))
        more = [opened.enter_context(open_corpus(path, reading)) for path in unlabelled]

        if model is None:
            _fit(tagger, training, source, more, retag)
        outputs.write_model_and_plot(tagger, written)
        stream = TagStream(tagger, source, truth, suggest)
        stream.run(written.enter_context(replacing_text(outputs.result)).write, retag=retag)
        others = [*training.files, *more, *([] if truth is None else [truth])]
        return _summarise(tagger, stream, training, source, others)


def _as_paths(paths: FilePath | Iterable[FilePath] | None, argument: str) -> list[str]:
    if paths is None:
        return []
    if isinstance(paths, Iterable) and not isinstance(paths, str | bytes | io.IOBase):
        return [as_path(path, argument) for path in paths]
    return [as_path(paths, argument)]


@dataclass
class _Training:
    """The sentences of the training files, and after them those that people tagged in the text."""

    sentences: list[list[str]] = field(default_factory=list)
    tags: list[list[str | None]] = field(default_factory=list)
    suggested: list[bool] = field(default_factory=list)
    places: list[tuple[str, int]] = field(default_factory=list)  # in the training files
    files: list[CorpusFile] = field(default_factory=list)

    def tag_set(self) -> frozenset[str]:
        return frozenset(tag for own in self.tags for tag in own if tag is not None)


def _read_training(paths: list[str], reading: Reading) -> _Training:
    training = _Training()
    for path in dict.fromkeys(paths):
        with open_corpus(path, reading) as file:
            corpus = read_whole(file)
        if not any(map(any, corpus.tags)):
            raise ValueError(
                f"{file.name}, read as {DESCRIPTIONS[file.format]}, has no {reading.column} tags by "
                "a person."
            )
        training.sentences += corpus.sentences
        training.tags += corpus.tags
        training.suggested += corpus.suggested
        training.places += [(file.name, line) for line in corpus.lines]
        training.files.append(file)
    check_tags(training.tag_set())
    return training


def _fit(
    tagger: Tagger, training: _Training, text: CorpusFile, more: list[CorpusFile], retag: bool
) -> None:
    """Fit on the training files, and on the tags that people gave in the text."""
    column = text.reading.column
    known = training.tag_set()
    n_added = 0
    for block in text:  # this pass also finds a malformed line before any work is done
        check_writable(block, column, text.name)
        if retag or n_added >= _MOST_LEARNT_FROM_TEXT:
            continue
        # A tag that the training files lack may be a slip. It is kept and reported, but not learnt.
        tags = [tag if tag in known else None for tag in read_history(block, column).tags]
        if any(tags):
            training.sentences.append(block.words)
            training.tags.append(tags)
            training.suggested.append(True)
            n_added += len(tags)
    raw = (block.words for file in (text, *more) for block in file)
    tagger.fit(training.sentences, training.tags, unlabelled=raw, suggested=training.suggested)
    set_tag_column(tagger, column)


def _summarise(
    tagger: Tagger,
    stream: TagStream,
    training: _Training,
    text: CorpusFile,
    others: list[CorpusFile],
) -> TagSummary:
    tag_notes: list[Notice] = []
    if stream.unknown_tags:
        tag_notes.append(UnknownTags(stream.unknown_tags))
    not_universal = sorted(set(tagger.classes_) - UNIVERSAL_TAGS)
    if not_universal and text.reading.column == "upos":
        tag_notes.append(NotUniversal(not_universal))
    if stream.n_withdrawn:
        tag_notes.append(WithdrawnTags(stream.n_withdrawn))

    file_notes: list[Notice] = [ReadAs(text.name, text.format, text.lines.encoding)]
    # One file may serve as several inputs.
    file_notes += dict.fromkeys(note for file in (text, *others) for note in file.notes)
    if len(training.sentences) > len(training.places):
        file_notes.append(LearntFromText(len(training.sentences) - len(training.places)))

    suspects = []
    if training.files:  # a stored model's suspects are in another file
        for (s, i), given, other in tagger.report_.suspects:
            name, line = training.places[s]
            suspects.append(Suspect(name, line, i + 1, training.sentences[s][i], given, other))
    return TagSummary(
        n_tagged=stream.counts[Status.TAGGED],
        n_blank=stream.counts[Status.ABSTAINED] + stream.counts[Status.CLEARED],
        n_given=stream.counts[Status.GIVEN],
        report=stream.report,
        gold=stream.gold_figures,
        suspects=suspects,
        _suggestions=stream.suggestions,
        _tag_notes=tag_notes,
        _file_notes=file_notes,
    )
