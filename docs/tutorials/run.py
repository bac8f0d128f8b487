"""Run tutorials, and store what they print and draw: python docs/tutorials/run.py [NAME...]

A tutorial's `python` blocks run in order, as one script, in an empty folder. A `text` block straight
after one holds what it prints. The script leaves one figure open, which is figures/tutorials/NAME.png.
tests/test_tutorials.py runs them in the same way, and compares what they print with the page.
"""

import io
import re
import sys
from contextlib import chdir, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from warnings import catch_warnings, filterwarnings

import matplotlib
from matplotlib import pyplot

HERE = Path(__file__).resolve().parent
PAGES = sorted(page for page in HERE.glob("*.md") if page.stem != "index")
BLOCK = re.compile(
    r"^```python\n(?P<code>.*?)^```\n(?:\n```text\n(?P<printed>.*?)^```\n)?",
    re.MULTILINE | re.DOTALL,
)


def picture_of(page):
    return HERE.parent / "figures" / "tutorials" / f"{page.stem}.png"


def run(page, folder):
    """Return what each block prints, and the figure. A warning for the reader is an error."""
    text, names, printed = page.read_text("utf-8"), {"__name__": "__main__"}, []
    pyplot.close("all")
    with chdir(folder), catch_warnings():
        filterwarnings("error", category=UserWarning)
        filterwarnings("ignore", ".*non-interactive")  # from pyplot.show()
        for block in BLOCK.finditer(text):
            lines_above = "\n" * text.count("\n", 0, block.start("code"))  # for tracebacks
            with redirect_stdout(io.StringIO()) as output:
                exec(compile(lines_above + block["code"], page, "exec"), names)
            printed.append(output.getvalue())
    if len(pyplot.get_fignums()) != 1:
        raise ValueError(f"{page.name} must draw one figure, not {len(pyplot.get_fignums())}.")
    figure = pyplot.gcf()
    pyplot.close()
    return printed, figure


def refresh(page):
    with TemporaryDirectory() as folder:
        printed, figure = run(page, folder)
    outputs = iter(printed)

    def with_output(block):
        code, output = f"```python\n{block['code']}```\n", next(outputs)
        return f"{code}\n```text\n{output}```\n" if output else code

    page.write_text(BLOCK.sub(with_output, page.read_text("utf-8")), "utf-8")
    figure.savefig(picture_of(page), dpi=110, metadata={"Software": None})


if __name__ == "__main__":
    matplotlib.use("Agg")
    for page in [HERE / f"{name}.md" for name in sys.argv[1:]] or PAGES:
        refresh(page)
