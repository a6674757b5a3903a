"""The DataFrame of average effects, which prints as marginaleffects' does."""

import pandas as pd

from rlinreg.arrays import Floats
from rlinreg.broom.tidy import tidy
from rlinreg.display.layout import Block, Grid
from rlinreg.display.numbers import format_numbers
from rlinreg.display.tables import PrintedTable
from rlinreg.display.text_grid import padded
from rlinreg.interface.dispatch import register
from rlinreg.marginal_means.labels import as_texts

NUMBERS = ["estimate", "std.error", "statistic", "p.value", "s.value", "conf.low", "conf.high"]


class AverageEffects(PrintedTable):
    """What `avg_slopes`, `avg_comparisons` and `avg_predictions` return: a DataFrame."""

    _metadata = ["notes", "conf_level", "scale"]  # noqa: RUF012 (pandas pickles these)
    conf_level: float = 0.95
    scale: str = "response"

    def _has_r_shape(self) -> bool:
        return len(self) > 0 and self.columns.is_unique and set(NUMBERS) <= set(self.columns)

    def _numbers(self) -> Floats:
        return self[NUMBERS].to_numpy(dtype=float)

    def _printout(self, values: Floats) -> list[Block]:
        columns, lone = {}, {}
        for name in self.columns[: list(self.columns).index("estimate")]:
            column, is_own = self[name], name in ("term", "group", "contrast")
            if name in ("term", "contrast") and column.nunique() == 1:
                lone[name] = column.iloc[0]
            elif column.dtype.kind in "iuf":
                columns[name] = format_numbers(column, 3)
            else:
                texts = as_texts(column.tolist())
                is_right = name == "term" or column.dtype.kind == "b"
                columns[name.title() if is_own else name] = texts if is_right else padded(texts)
        is_t = "df" in self and bool((self["df"] < float("inf")).any())
        letter, tail = "t" if is_t else "z", 50 * (1 - self.conf_level)
        cells = [format_numbers(column, 3) for column in values.T]
        p_values = values[:, 3]
        others = format_numbers(p_values[~(p_values < 0.001)], 3)
        small = "< 0.001" if max(map(len, others), default=0) > 6 else "<0.001"
        cells[3] = [small if p < 0.001 else others.pop(0) for p in p_values]
        cells[4] = [f"{s:.1f}".replace("inf", "Inf").replace("nan", "NA") for s in values[:, 4]]
        headings = [*columns, "Estimate", "Std. Error", letter, f"Pr(>|{letter}|)", "S"]
        headings += [f"{tail:.1f} %", f"{100 - tail:.1f} %", *["Df"] * is_t]
        cells += [format_numbers(self["df"], 3)] if is_t else []
        footer = {"Term": lone.get("term"), "Type": self.scale, "Comparison": lone.get("contrast")}
        lines = [f"{title}: {text}" for title, text in footer.items() if text is not None]
        return ["", Grid([""] * len(self), headings, [*columns.values(), *cells]), "", *lines, ""]


register(tidy, AverageEffects)(lambda x: pd.DataFrame(x, copy=True))
