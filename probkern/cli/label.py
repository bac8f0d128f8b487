"""`probkern label`."""

import click

from .help import Command
from .messages import say
from .options import given_options, goal_options


@click.command(
    cls=Command,
    short_help="Fill a table's blank labels at a stated precision.",
    examples={
        "Fill the blanks in the column kind, so that 95% of those filled are right.": (
            "probkern label parcels.csv --target kind --precision 0.95 -o labelled.csv"
        ),
        "Label the nodes of a graph, from a second table of links.": (
            "probkern label papers.csv -t topic --edges links.csv --node paper -o out.csv"
        ),
    },
    groups={
        "What to fill": "--target --blank",
        "The precision guarantee": "--precision --confidence --per-class --audit --method",
        "What to learn from": "--ignore --embed --guess --edges --node --edges-sheet",
        "What to write": "--output --suggest --plot --overwrite",
        "Using a model again": "--save-model --model",
        "If the table is misread": "--sheet --encoding --delimiter --decimal",
    },
)
@click.argument("table")
@click.option("-t", "--target", required=True, metavar="COLUMN", help="The column to fill.")
@goal_options(0.95, "Guarantee the precision for each class, not only overall.")
@click.option(
    "--audit",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="Draw N unlabelled rows at random. Label them and run again, for a guarantee that holds "
    "on a sorted file or with a --model from another.",
)
@click.option(
    "--ignore", multiple=True, metavar="COLUMN", help="A column not to use. Repeat for more."
)
@click.option(
    "--blank",
    multiple=True,
    metavar="VALUE",
    help="A value of the target that means no label, such as ?.",
)
@click.option(
    "--edges",
    metavar="LINKS",
    help="A table of links between rows: two nodes, and perhaps a weight.",
)
@click.option(
    "--node", metavar="COLUMN", help="With --edges: the column that names each row's node."
)
@click.option(
    "--edges-sheet", metavar="SHEET", help="The worksheet of the links, if there are several."
)
@click.option(
    "--embed",
    metavar="MODEL",
    help="Read free text with a sentence-embedding model too: its name or folder.",
)
@click.option("--guess", metavar="COLUMN", help="A column of another model's answers, as evidence.")
@click.option("--sheet", metavar="NAME", help="The worksheet, if several have the target.")
@click.option(
    "--encoding", metavar="NAME", help="The file's encoding, if not Unicode or Windows-1252."
)
@click.option(
    "--delimiter", metavar="CHARACTER", help="The separator, if not a comma, semicolon, tab or |."
)
@click.option(
    "--decimal", type=click.Choice([".", ","]), help="The decimal mark, if it cannot be told."
)
def label(**_: object) -> None:
    """Fill a table's blank labels, as far as a stated precision allows.

    It learns from the labelled rows and the blank ones (semi-supervised learning), and leaves a row
    blank where it is in doubt (selective classification).

    TABLE is a CSV, TSV or workbook, or - for standard input. Its labelled rows must be a random
    sample, or else use --audit. The output is the same table, with cells filled and columns that
    give the reasons. Label the rows that it suggests, and run it again on that output.
    """
    from .. import label_file

    say(str(label_file(**given_options())))
