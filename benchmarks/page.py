"""Write measured rows into the manual's pages, between their markers."""

import re
from collections.abc import Callable
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"
PERFORMANCE, TIMINGS = DOCS / "performance.md", DOCS / "timings.md"
HEADER = "| Job | rlinreg, ms | First call, ms | Peers, ms | Ratio | Answers |\n" + "|---" * 6 + "|"


def replace_part(path: Path, name: str, rewrite: Callable[[str], str]) -> None:
    """Change what stands between the markers of that name."""
    part = re.compile(rf"(?<=<!-- {name} -->\n).*(?=<!-- end of {name} -->)", re.DOTALL)
    text = part.sub(lambda old: rewrite(old[0]), path.read_text("utf-8"))
    path.write_text(text, "utf-8", newline="\n")


def row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def write(path: Path, cells: list[str], sections: dict[str, list[str]]) -> None:
    """Replace one job's row. `sections` has the page's jobs, under their titles."""

    def tables(old: str) -> str:
        lines = [line for line in old.splitlines() if line.startswith("| ")]
        rows = {line[2:].partition(" | ")[0]: line for line in [*lines, row(cells)]}
        return "".join(
            "\n".join(
                ["", f"## {title}", "", HEADER, *(rows[n] for n in names if n in rows), "", ""]
            )
            for title, names in sections.items()
        ).replace("\n\n\n", "\n\n")

    replace_part(path, "measured", tables)
