"""`probkern tag`."""

import click

from .messages import say
from .options import given_options, goal_options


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

    Files are CoNLL-U, two columns, word/TAG or plain text, gzipped or not, or - for standard input.
    The output is CoNLL-U, with _ and some candidates for each word that is left blank. Tag the
    sentences that it suggests, and run it again on that output.

    \b
    probkern tag novel.txt --train sample.conllu --precision 0.97 -o novel.conllu
    """
    from .. import tag_file

    say(str(tag_file(**given_options())))
