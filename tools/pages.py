"""Run the examples in a Markdown page, and compare or rewrite what the page says they show.

    python tools/pages.py vignettes/*.md

rewrites the outputs of those pages and redraws their figures; `pytest` only compares.

A page has one namespace and runs in an empty folder. In it:

- A `python` block is run like a notebook cell. What it prints, the value of a last bare
  expression, and rlinreg's warnings and errors all belong in a `text` block right after it.
- A block that draws is followed, after any output, by the image: `![...](figures/name.png)`.
- A `pycon` block is a doctest. Its output is compared but never rewritten.
- A block in any other language is not run. Use `py` for Python that cannot run here.
"""

import ast
import contextlib
import difflib
import doctest
import io
import re
import sys
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.artist import Artist

import rlinreg
from rlinreg import RlinregError, RlinregWarning

BLOCK = re.compile(
    r"^```(?P<language>\w*)[^\n]*\n(?P<code>.*?)^```$"
    r"(?P<shown>\n+```text\n(?P<output>.*?)^```$)?"
    r"(?=\n+!\[[^\]]*\]\((?P<image>[^)]+)\)|)",
    re.MULTILINE | re.DOTALL,
)


@dataclass
class Page:
    """A page's examples, run from top to bottom."""

    path: Path
    redraw: bool = False
    faults: list[str] = field(default_factory=list)
    namespace: dict[str, Any] = field(default_factory=lambda: {"__name__": "__main__"})

    def run(self) -> str:
        """Collect the faults, and return the page's text with its true outputs."""
        self.path = self.path.resolve()
        plt.switch_backend("Agg")
        with (
            tempfile.TemporaryDirectory() as folder,
            contextlib.chdir(folder),
            pd.option_context("display.width", 100, "display.max_columns", 20),
        ):
            return BLOCK.sub(self._run_block, self.path.read_text("utf-8"))

    def _run_block(self, block: re.Match[str]) -> str:
        line = block.string.count("\n", 0, block.start()) + 1
        if block["language"] == "pycon":
            self._run_doctest(block["code"], line)
            plt.close("all")
        if block["language"] != "python":
            return block[0]
        output = trimmed(run_cell("\n" * line + block["code"], str(self.path), self.namespace))
        self._keep_figure(block["image"], line)
        claimed = trimmed(block["output"] or "")
        if output != claimed and not self.redraw:
            changes = difflib.ndiff(claimed.splitlines(), output.splitlines())
            self._fault(line, "the page (-) differs from the output (+)\n" + "\n".join(changes))
        return f"```python\n{block['code']}```" + (f"\n\n```text\n{output}\n```" if output else "")

    def _run_doctest(self, code: str, line: int) -> None:
        test = doctest.DocTestParser().get_doctest(code, {}, self.path.name, str(self.path), line)
        test.globs = self.namespace
        runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE)
        report = io.StringIO()
        if runner.run(test, out=report.write, clear_globs=False).failed:
            self._fault(line, report.getvalue())

    def _keep_figure(self, image: str | None, line: int) -> None:
        if image and plt.get_fignums():
            target = self.path.parent / image
            if self.redraw:
                target.parent.mkdir(exist_ok=True)
                plt.savefig(target, dpi=90, bbox_inches="tight", metadata={"Software": None})
            elif not target.exists():
                self._fault(line, f"{image} has not been drawn")
        elif image:
            self._fault(line, f"the block does not draw {image}")
        plt.close("all")

    def _fault(self, line: int, message: str) -> None:
        self.faults.append(f"{self.path}:{line}: {message}")


def run_cell(code: str, filename: str, namespace: dict[str, Any]) -> str:
    """Everything that a notebook would show for this code, figures apart."""
    statements = ast.parse(code, filename).body
    last = statements.pop() if statements and isinstance(statements[-1], ast.Expr) else None
    with contextlib.redirect_stdout(io.StringIO()) as output, warnings.catch_warnings():
        warnings.simplefilter("always", RlinregWarning)
        warnings.filterwarnings("ignore", "FigureCanvasAgg is non-interactive")
        warnings.showwarning = partial(show_our_warning, warnings.showwarning)
        try:
            exec(compile(ast.Module(statements, []), filename, "exec"), namespace)  # noqa: S102
            if isinstance(last, ast.Expr):
                expression = compile(ast.Expression(last.value), filename, "eval")
                value = eval(expression, namespace)  # noqa: S307
                if value is not None and not isinstance(value, Artist):
                    print(repr(value))
        except RlinregError as error:
            documented = next(
                each for each in type(error).__mro__ if hasattr(rlinreg, each.__name__)
            )
            print(f"{documented.__name__}: {error}")
    return output.getvalue()


def show_our_warning(show_other: Callable[..., None], warning: Warning, *details: Any) -> None:
    """Other libraries' warnings vary with their versions, so they are no part of a page."""
    if isinstance(warning, RlinregWarning):
        print(f"{type(warning).__name__}: {warning}")
    else:
        show_other(warning, *details)


def trimmed(text: str) -> str:
    """The text without trailing spaces, or blank lines at either end."""
    return "\n".join(line.rstrip() for line in text.splitlines()).strip("\n")


def rewrite(paths: list[Path]) -> list[str]:
    """Bring outputs and figures up to date, and return the faults that remain."""
    faults = []
    for path in paths:
        page = Page(path, redraw=True)
        path.write_text(page.run(), "utf-8", newline="\n")
        faults += page.faults
    return faults


if __name__ == "__main__":
    sys.exit("\n".join(rewrite([Path(name) for name in sys.argv[1:]])) or None)
