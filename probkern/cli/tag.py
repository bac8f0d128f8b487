"""`probkern tag`."""

import click

from .help import Command
from .messages import say
from .options import given_options, goal_options


@click.command(
    cls=Command,
    short_help="Tag the words of a text at a stated precision.",
    examples={
        "Split a raw text as the sample is split, and tag it so that 97% of the tags are right.": (
            "probkern tag novel.txt --train sample.conllu --precision 0.97 -o novel.conllu"
        ),
        "For a text of another genre, mark 100 sentences to tag by hand. Then run on the output.": (
            "probkern tag letters.txt --train sample.conllu --audit 100 -o letters.conllu"
        ),
    },
    groups={
        "What to learn from": "--train --unlabelled --lexicon",
        "What to fill": "--column --retag --all",
        "The precision guarantee": "--precision --confidence --per-class --audit --method",
        "What to write": "--output --suggest --gold --plot --overwrite",
        "Using a model again": "--save-model --model",
        "If the text is misread": "--format --pretokenized --encoding",
    },
)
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
@click.option("--lexicon", metavar="FILE", help="Words with their possible tags, one word a line.")
@click.option(
    "--audit",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="Mark N random sentences for you to tag. The next run sets the threshold on them.",
)
@click.option(
    "--all",
    is_flag=True,
    help="Write a guess for every word, and mark those outside the guarantee.",
)
@goal_options(0.97, "Guarantee the precision for each tag, not only overall.")
@click.option(
    "--column", type=click.Choice(["upos", "xpos"]), help="Which tags to fill. By default upos."
)
@click.option("--pretokenized", is_flag=True, help="Split plain text at spaces only.")
@click.option("--retag", is_flag=True, help="Ignore and replace the tags that TEXT has.")
@click.option("--gold", metavar="FILE", help="Score the result against these tags.")
@click.option(
    "--format",
    type=click.Choice(["conllu", "two_columns", "slash", "lines", "prose"]),
    help="The format of TEXT, if it cannot be told.",
)
@click.option("--encoding", help="The files' encoding, if not Unicode or Windows-1252.")
def tag(**_: object) -> None:
    """Tag the words of a text, as far as a stated precision allows.

    It learns the tags from a few tagged sentences and the text itself. If those sentences show their
    raw text, it learns their tokenisation and sentence ends too, in any script.

    Files are CoNLL-U, two columns, word/TAG or plain text, gzipped or not, or - for standard input.
    The output is CoNLL-U, with _ and some candidates for each word that is left blank. Tag the
    sentences that it suggests, and run it again on that output.
    """
    from .. import tag_file

    say(str(tag_file(**given_options())))
