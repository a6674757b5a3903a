"""Write measured rows into the performance page, between its two markers."""

import re
from pathlib import Path

PATH = Path(__file__).resolve().parent.parent / "docs" / "performance.md"
HEADER = "| Job | rlinreg, ms | First call, ms | Peers, ms | Ratio | Answers |\n" + "|---" * 6 + "|"
_TABLES = re.compile(r"(?<=<!-- measured -->\n).*(?=<!-- end of measured -->)", re.DOTALL)


def row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def write(cells: list[str], sections: dict[str, list[str]], path: Path = PATH) -> None:
    """Replace one job's row. `sections` has every job's name, under its title."""

    def tables(old: re.Match[str]) -> str:
        lines = [line for line in old[0].splitlines() if line.startswith("| ")]
        rows = {line[2:].partition(" | ")[0]: line for line in [*lines, row(cells)]}
        return "".join(
            "\n".join(
                ["", f"## {title}", "", HEADER, *(rows[n] for n in names if n in rows), "", ""]
            )
            for title, names in sections.items()
        ).replace("\n\n\n", "\n\n")

    path.write_text(_TABLES.sub(tables, path.read_text("utf-8")), "utf-8", newline="\n")
