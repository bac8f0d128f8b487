"""`probkern tag`."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import click

from .options import given_options, goal_options

if TYPE_CHECKING:
    from ..io.corpora.corpus import Corpus, CorpusFile
    from ..tagging.tagger import Tagger
    from ..workflows.tag_stream import TagStream

_MOST_LEARNT_FROM_TEXT = 100_000  # words
_READ_AS = {
    "conllu": "CoNLL-U",
    "two_columns": "a word on each line",
    "slash": "word/TAG",
    "lines": "plain text, a sentence on each line",
    "prose": "plain text, cut into sentences",
}


@click.command()
@click.argument("text")
@click.option(
    "--train",
    multiple=True,
    metavar="FILE",
    help="Tagged sentences, picked at random. Repeat for more.",
)
@click.option(
    "--unlabelled", multiple=True, metavar="FILE", help="More raw text to learn words from."
)
@goal_options(0.97, "Promise the precision for each tag, not only overall.")
@click.option(
    "--column", type=click.Choice(["upos", "xpos"]), help="Which tags to fill. By default upos."
)
@click.option("--pretokenized", is_flag=True, help="Split plain text at spaces only.")
@click.option("--retag", is_flag=True, help="Ignore and replace the tags that TEXT has.")
@click.option("--gold", metavar="FILE", help="Score the result against these tags.")
@click.option(
    "--format", type=click.Choice(list(_READ_AS)), help="The format of TEXT, if it cannot be told."
)
@click.option("--encoding", help="The files' encoding, if not Unicode or Windows-1252.")
def tag(
    text: str, train: tuple[str, ...], unlabelled: tuple[str, ...], gold: str | None, **options: Any
) -> None:
    """Tag the words of a text, as far as a stated precision allows.

    Files are CoNLL-U, two columns, word/TAG or plain text, gzipped or not, or - for standard input.
    The output is CoNLL-U, with _ and some candidates for each word that is left open. Tag the
    sentences that it suggests, and run it again on that output.

    \b
    probkern tag novel.txt --train sample.conllu --precision 0.97 -o novel.conllu
    """
    from dataclasses import replace

    from ..io.corpora.corpus import Reading, open_corpus, read_corpus
    from ..io.output import replacing_text
    from ..tagging.tagger import Tagger
    from ..tagging.tokenisation import learn_splitter
    from ..workflows.files import Outputs, new_model, stored_model
    from ..workflows.tag_stream import TagStream

    if not train and options["model"] is None:
        raise ValueError("Give tagged sentences with --train, or a stored model with --model.")
    inputs = [text, *train, *unlabelled, gold, options["model"]]
    outputs = Outputs.checked(
        inputs, *(options[k] for k in ("output", "save_model", "plot", "overwrite"))
    )
    given = given_options()
    goal = {k: given.get(k) for k in ("precision", "confidence", "method", "per_class", "seed")}
    tagger = options["model"] and stored_model(
        options["model"], Tagger, goal | {k: given.get(k) for k in ("train", "unlabelled")}
    )
    stored_column = getattr(tagger, "_column", None)
    column = options["column"] or stored_column or "upos"
    if stored_column not in (None, column):
        raise ValueError(
            f"{options['model']} was fitted on {stored_column}, so it cannot fill {column}."
        )
    corpora = {
        path: read_corpus(path, column=column, encoding=options["encoding"]) for path in train
    }
    for path, corpus in corpora.items():
        if not any(map(any, corpus.tags)):
            raise ValueError(
                f"{path}, read as {_READ_AS[corpus.format]}, has no {column} tags by a person."
            )
    labelled = (sentence for corpus in corpora.values() for sentence in corpus.sentences)
    splitter = tagger._fitted.splitter if tagger else learn_splitter(labelled)
    known = (
        tagger.classes_
        if tagger
        else (t for c in corpora.values() for own in c.tags for t in own if t)
    )
    reading = Reading(
        column, None, options["encoding"], options["pretokenized"], splitter, frozenset(known)
    )
    with ExitStack() as files:
        source = files.enter_context(open_corpus(text, replace(reading, format=options["format"])))
        truth = None if gold is None else files.enter_context(open_corpus(gold, reading))
        notes = [f"Read {source.name} as {_READ_AS[source.format]}, in {source.lines.encoding}."]
        if not tagger:
            more = [files.enter_context(open_corpus(path, reading)) for path in unlabelled]
            tagger = new_model(Tagger, goal)
            notes += _fit(tagger, corpora, source, more, options["retag"])
        outputs.write_model_and_plot(tagger, files)
        output = files.enter_context(replacing_text(options["output"]))
        stream = TagStream(tagger, column, options["suggest"], truth)
        stream.run(source, output, options["retag"])
    click.echo("\n".join([*_summary(stream, scored=gold is not None), *notes]), err=True)


def _fit(
    tagger: "Tagger",
    corpora: dict[str, "Corpus"],
    text: "CorpusFile",
    more: list["CorpusFile"],
    retag: bool,
) -> list[str]:
    """Fit on the training files and on the tags that people gave in the text. Return notes."""
    from ..io.corpora.conllu import read_history
    from ..io.corpora.tag_items import check_tags

    sentences, tags, suggested, places = [], [], [], []
    for path, corpus in corpora.items():
        sentences += corpus.sentences
        tags += corpus.tags
        suggested += corpus.suggested
        places += [f"{path}, line {line}" for line in corpus.lines]
    known, added, notes = {tag for own in tags for tag in own}, 0, []
    check_tags(filter(None, known))
    for block in text:  # this pass also finds a malformed line before any work is done
        if retag or added >= _MOST_LEARNT_FROM_TEXT:
            continue
        # A tag that the training files lack may be a slip. It is kept and reported, but not learnt.
        own = [
            tag if tag in known else None for tag in read_history(block, text.reading.column).tags
        ]
        if any(own):
            sentences.append(block.words)
            tags.append(own)
            suggested.append(True)
            added += len(own)
    if added:
        notes.append(
            f"Learnt from {len(tags) - len(places):,} sentences of the text too, but set no cut on them."
        )

    def raw() -> Iterator[list[str]]:
        return (block.words for file in (text, *more) for block in file)

    tagger.fit(sentences, tags, unlabelled=raw(), suggested=suggested)
    tagger._column = text.reading.column
    notes += ["Given tags most likely wrong:"] * bool(tagger.report_.suspects)
    for (s, i), given, other in tagger.report_.suspects[:5]:
        notes.append(
            f"  {places[s]}, word {i + 1}: {sentences[s][i]!r} is {given}, looks like {other}"
        )
    return notes


def _summary(stream: "TagStream", scored: bool) -> list[str]:
    from .._run.checks import listing
    from ..io.corpora.conllu import UNIVERSAL_TAGS
    from ..selective.report import withdrawn

    counts, report = stream.counts, stream.tagger.report_
    left = counts["open"] + counts["cleared"]
    n = counts["tagged"] + left
    lines = [
        f"Tagged {counts['tagged']:,} of {n:,} words ({counts['tagged'] / max(n, 1):.0%}), and left "
        f"{left:,} open. Kept {counts['given']:,} given tags."
    ]
    if unlike := stream.tagger._unlike(stream.profile):
        report = withdrawn(report, unlike)
    lines.append(str(report))
    if stream.unknown:
        firsts = [
            f"{tag!r} (sentence at line {line})" for tag, line in sorted(stream.unknown.items())
        ]
        more = ", …" * (len(firsts) > 8)
        lines.append(
            f"The text has tags that the tagger does not know: {', '.join(firsts[:8])}{more}."
        )
    if stream.column == "upos" and (odd := sorted(set(stream.tagger.classes_) - UNIVERSAL_TAGS)):
        lines.append(
            f"UPOS is filled from tags that are not universal ({listing(odd, 5)}): see --column."
        )
    if counts["withdrawn"]:
        lines.append(
            f"{counts['withdrawn']:,} of the open words had a tag that was predicted again, and did not pass."
        )
    lines += stream.scores.lines() if scored else []
    lines += ["Most worth tagging next, by line of the output:"] * bool(stream.best)
    return lines + [
        f"  line {line}: {words[:70]}{'…' * (len(words) > 70)}" for _, line, words in stream.best
    ]
