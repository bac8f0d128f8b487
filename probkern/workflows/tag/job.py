"""Tag a corpus in a file: read the tagged sentences, fit or load a tagger, and stream the text."""

import io
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from ..._run.checks import check_flag, check_integer
from ..._run.types import FilePath
from ...io.corpora.conllu import UNIVERSAL_TAGS
from ...io.corpora.corpus import (
    CorpusFile,
    Reading,
    as_checked,
    check_options,
    open_corpus,
    read_whole,
)
from ...io.corpora.formats import DESCRIPTIONS, Format
from ...io.corpora.lexicon_file import read_lexicon
from ...io.corpora.misc_items import Status, check_tags, check_writable, read_history
from ...io.output import replacing_text
from ...selective.guarantee import check_goal
from ...selective.report import Notice, shift_in
from ...tagging.dictionary import Entries, make_dictionary
from ...tagging.tagger import (
    Tagger,
    calibration_for,
    fitted_parts,
    set_tag_column,
    tag_column,
    with_audit,
)
from ...tagging.tokenisation.learning import learn_tokeniser
from ...tagging.tokenisation.tokens import Cut
from ..files import Outputs, as_path, blaming, new_model, stored_model
from .audit import Audit, draw_sentences, read_audit
from .stream import TagStream
from .summary import (
    AuditAdvised,
    AuditUsed,
    AuditWaits,
    CutEarlier,
    Guessed,
    LearntFromText,
    NotUniversal,
    ReadAs,
    SomewhatUnlike,
    Suspect,
    TagSummary,
    UnknownTags,
    WithdrawnTags,
    WithoutPunctuation,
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
    lexicon: FilePath | Entries | None = None,
    audit: int = 0,
    all: bool = False,
) -> TagSummary:
    """Tag the words of a text as far as a stated precision allows, as ``probkern tag`` does.

    The output is CoNLL-U. The tagged sentences must be a random sample of the text: read the
    summary's `promise`, which is None if they plainly are not. If they show their raw text, plain
    text is tokenised as they are, and the guarantee covers the cut of each word.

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
    lexicon : path or dict, optional
        Words with their possible tags, as evidence: in a file, a word and its tags on each line.
    audit : int, default=0
        Draw sentences at random until so many are marked for a person to tag. Once they are all
        tagged, a run on that output sets the threshold on them alone.
    all : bool, default=False
        Write the best guess for the other words too, marked as outside the guarantee.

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
    audit = check_integer(audit, "audit", 0)
    guess_all = check_flag(all, "all")
    if not isinstance(lexicon, Mapping | None):
        lexicon = as_path(lexicon, "lexicon")
    inputs = [text, *train, *unlabelled, gold, model, lexicon if isinstance(lexicon, str) else None]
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
        learnt = {"train": train or None, "unlabelled": unlabelled or None, "lexicon": lexicon}
        tagger = stored_model(model, Tagger, goal | learnt)
    fitted_on = tag_column(tagger)
    column = column or fitted_on or "upos"
    if fitted_on not in (None, column):
        raise ValueError(f"{model} was fitted on {fitted_on}, so it cannot fill {column}.")

    # The inputs close first, since Windows does not let an open file be replaced.
    with blaming(model), ExitStack() as written, ExitStack() as opened:
        reading = Reading(column=column, encoding=encoding, takes_format=False)
        training = _read_training(train, reading)
        if model is None:
            known = training.tag_set()
            training.read_lexicon(lexicon, encoding)
            listed = [] if training.lexicon is None else make_dictionary(training.lexicon).classes
            tokeniser = learn_tokeniser(training.sentences, listed)
        else:
            tokeniser, known = fitted_parts(tagger).tokeniser, frozenset(tagger.classes_)
        reading = replace(reading, pretokenized=pretokenized, tokeniser=tokeniser, tags=known)
        source = opened.enter_context(
            open_corpus(text, replace(reading, format=format, takes_format=True))
        )
        truth = None if gold is None else opened.enter_context(open_corpus(gold, reading))
        more = [opened.enter_context(open_corpus(path, reading)) for path in unlabelled]

        earlier = Audit() if retag else read_audit(source)
        if model is None:
            training.leave_out(earlier.sentences)
            _fit(tagger, training, source, more, retag)
            source.reading = replace(source.reading, tokeniser=fitted_parts(tagger).tokeniser)
        drawn = draw_sentences(
            source, audit - len(earlier.sentences), tagger.random_state, retag=retag
        )
        n_audited = 0 if drawn or earlier.is_waiting else len(earlier.sentences)
        if n_audited:
            tagger = with_audit(tagger, earlier.sentences, earlier.tags)
        stream = TagStream(tagger, source, truth, suggest, drawn, retag=retag, guess_all=guess_all)
        outputs._replace(plot=None).write_model_and_plot(tagger, written)
        stream.run(written.enter_context(replacing_text(outputs.result)).write)
        outputs._replace(model=None).write_model_and_plot(stream, written)
        others = [*training.files, *more, *([] if truth is None else [truth])]
        return _summarise(tagger, stream, training, source, others, n_audited)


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
    lexicon: Entries | None = None
    lexicon_notes: list[str] = field(default_factory=list)

    def read_lexicon(self, lexicon: FilePath | Entries | None, encoding: str | None) -> None:
        if isinstance(lexicon, Mapping | None):
            self.lexicon = lexicon
        else:
            self.lexicon, self.lexicon_notes = read_lexicon(lexicon, encoding, self.tag_set())

    def leave_out(self, audit: Iterable[list[str]]) -> None:
        """Neither chains nor tokeniser may learn from the audit, even if its file is a training file too."""
        drawn = set(map(tuple, audit))
        for s, words in enumerate(self.sentences):
            if self.suggested[s] and tuple(words) in drawn:
                self.sentences[s], self.tags[s] = [], []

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
    # This pass also finds a malformed line before any work is done. Plain text has no tags.
    for block in () if text.format in ("lines", "prose") else text:
        check_writable(block, column, text.name)
        if retag or n_added >= _MOST_LEARNT_FROM_TEXT:
            continue
        history = read_history(block, column)
        # A tag that the training files lack may be a slip. It is kept and reported, but not learnt.
        tags = [tag if tag in known else None for tag in history.tags]
        if any(tags) and not history.is_audit:
            training.sentences.append(as_checked(block, history))
            training.tags.append(tags)
            training.suggested.append(True)
            n_added += len(tags)
    raw = (block.words for file in (text, *more) for block in file)
    tagger.fit(
        training.sentences,
        training.tags,
        unlabelled=raw,
        suggested=training.suggested,
        lexicon=training.lexicon,
    )
    set_tag_column(tagger, column)


def _summarise(
    tagger: Tagger,
    stream: TagStream,
    training: _Training,
    text: CorpusFile,
    others: list[CorpusFile],
    n_audited: int,
) -> TagSummary:
    report = stream.report_
    tag_notes: list[Notice] = []
    if stream.guess_all and stream.counts[Status.ABSTAINED]:
        tag_notes.append(Guessed(stream.counts[Status.ABSTAINED]))
    if stream.to_audit:
        tag_notes.append(AuditWaits(stream.to_audit))
    elif n_audited:
        tag_notes.append(AuditUsed(n_audited))
    elif shift_in(report) is not None:
        tag_notes.append(AuditAdvised())
    elif report.promise and (unseen := stream.more_unseen):
        tag_notes.append(SomewhatUnlike(unseen))
    if stream.has_unmarked_cuts and stream.cut is Cut.GIVEN and report.promise:
        tag_notes.append(CutEarlier())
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
    file_notes += training.lexicon_notes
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
        report=report,
        n_audited=n_audited,
        to_audit=stream.to_audit,
        _without_punctuation=WithoutPunctuation(
            n_tagged=stream.without_punctuation[Status.TAGGED],
            n_blank=stream.without_punctuation[Status.ABSTAINED]
            + stream.without_punctuation[Status.CLEARED],
            held_out=calibration_for(tagger, stream.cut).without_punctuation,
        ),
        gold=stream.gold_figures,
        suspects=suspects,
        _suggestions=stream.suggestions,
        _tag_notes=tag_notes,
        _file_notes=file_notes,
    )
