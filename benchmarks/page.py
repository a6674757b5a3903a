"""Write measured rows into the performance page, between its markers."""

import re
from collections.abc import Callable
from pathlib import Path

PATH = Path(__file__).resolve().parent.parent / "docs" / "performance.md"
HEADER = "| Job | rlinreg, ms | First call, ms | Peers, ms | Ratio | Answers |\n" + "|---" * 6 + "|"


def replace_part(name: str, rewrite: Callable[[str], str]) -> None:
    """Change what stands between the markers of that name."""
    part = re.compile(rf"(?<=<!-- {name} -->\n).*(?=<!-- end of {name} -->)", re.DOTALL)
    text = part.sub(lambda old: rewrite(old[0]), PATH.read_text("utf-8"))
    PATH.write_text(text, "utf-8", newline="\n")


def row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def write(cells: list[str], sections: dict[str, list[str]]) -> None:
    """Replace one job's row. `sections` has every job's name, under its title."""

    def tables(old: str) -> str:
        lines = [line for line in old.splitlines() if line.startswith("| ")]
        rows = {line[2:].partition(" | ")[0]: line for line in [*lines, row(cells)]}
        return "".join(
            "\n".join(
                ["", f"## {title}", "", HEADER, *(rows[n] for n in names if n in rows), "", ""]
            )
            for title, names in sections.items()
        ).replace("\n\n\n", "\n\n")

    replace_part("measured", tables)
