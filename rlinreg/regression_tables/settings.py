"""Check the arguments of `stargazer`, and put each in the one form that the rest relies on."""

import math
import numbers
import os
import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.display.numbers import format_number
from rlinreg.errors import RlinregError, counted, listing
from rlinreg.fitting.call import Reader
from rlinreg.regression_tables.cells import Cell, Figures, Kind, Run, plain

Markup = Literal["latex", "html", "markdown", "text"]
Journal = Literal["default", "aer", "qje"]

EXTENSIONS = {".tex": "latex", ".htm": "html", ".html": "html", ".md": "markdown", ".txt": "text"}
_STATISTICS = (
    *("n", "rsq", "adj.rsq", "ser", "f", "ll", "aic", "bic", "theta", "all"),
    # R knows these too, and shows none of them for the models that are here.
    *("chi2", "logrank", "lr", "max.rsq", "null.dev", "res.dev", "mills", "rho", "scale"),
    *("sigma2", "ubre", "wald"),
)
SUMMARY_STATISTICS = {
    "n": "N",
    "mean": "Mean",
    "sd": "St. Dev.",
    "min": "Min",
    "p25": "Pctl(25)",
    "median": "Median",
    "p75": "Pctl(75)",
    "max": "Max",
}
_SIZES = "tiny scriptsize footnotesize small normalsize large Large LARGE huge Huge"
_LABEL = r"[\w:.+/ -]*"
_MOST_DIGITS = 30
_CONTROL_CHARACTERS = re.compile(r"\s*[\0-\x1f\x7f-\x9f\u2028\u2029]\s*")


class Settings(SimpleNamespace):
    """The arguments by name. Those that differ by model are lists, with an entry for each."""

    def cell(self, given: str | None, name: str = "") -> Cell:
        """The user's label, or else a name. `escape=False` lets only a label through."""
        text = _CONTROL_CHARACTERS.sub(" ", name if given is None else given)
        is_markup = given is not None and text and not self.escape
        return Cell((Run(text, Kind.MARKUP),)) if is_markup else plain(text)

    def shows_statistic(self, code: str) -> bool:
        code = code.removeprefix("within.").removeprefix("chisq.")
        is_kept = not self.keep_stat or code in self.keep_stat or "all" in self.keep_stat
        return is_kept and code not in self.omit_stat and "all" not in self.omit_stat


def is_missing(given: Any) -> bool:
    """Whether it is R's NA."""
    return given is pd.NA or (isinstance(given, float) and math.isnan(given))


def _items(name: str, given: Any) -> list[Any]:
    """As in R, one value is a vector of one."""
    if isinstance(given, Mapping | set | pd.DataFrame):
        raise checks.refusal(name, "one value or a list", given)
    return list(given) if pd.api.types.is_list_like(given) else [] if given is None else [given]


def _each(read: Reader) -> Reader:
    return lambda name, given: [read(name, each) for each in _items(name, given)]


def _optional(read: Reader) -> Reader:
    return lambda name, given: None if given is None or is_missing(given) else read(name, given)


def _text(name: str, given: Any) -> str:
    if isinstance(given, str | numbers.Integral | np.bool_):
        return str(given)
    if isinstance(given, numbers.Real):
        return format_number(float(given), 15)
    raise checks.refusal(name, "text or a number", given)


def _spelled(pattern: str, wanted: str) -> Reader:
    def read(name: str, given: Any) -> str:
        if not (isinstance(given, str) and re.fullmatch(pattern, given)):
            raise checks.refusal(name, wanted, given)
        return given

    return read


def _one_of(*options: str) -> Reader:
    return lambda name, given: checks.choice(
        name, given.lower() if isinstance(given, str) else given, options
    )


def _function(name: str, given: Any) -> Callable[..., Any]:
    if not callable(given):
        raise checks.refusal(name, "a function of one number, such as math.exp", given)
    return given


def _path(name: str, given: Any) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise checks.refusal(name, "a file's path", given)
    path = Path(os.path.expanduser(given))
    if path.suffix and path.suffix.lower() not in EXTENSIONS:
        raise RlinregError(
            f"{name} cannot be a {listing([path.suffix])} file. End it in one of "
            f"{listing(EXTENSIONS)}. Word opens the HTML, and pandoc converts the Markdown."
        )
    return path


def _covariate_labels(name: str, given: Any) -> dict[str, str] | list[str | None]:
    if isinstance(given, Mapping):
        return {_text(name, key): _text(name, label) for key, label in given.items()}
    return _labels(name, given)


def _lines(name: str, given: Any) -> list[list[str | None]]:
    if isinstance(given, Mapping):
        return [_labels(name, [key, *_items(name, cells)]) for key, cells in given.items()]
    lines = _items(name, given)
    is_one_line = lines and not any(map(pd.api.types.is_list_like, lines))
    return [_labels(name, line) for line in ([lines] if is_one_line else lines)]


_labels = _each(_optional(_text))
_digits = partial(checks.count, lowest=0, highest=_MOST_DIGITS)
_layout = _optional(_spelled(r"([-=]!?|[ldmc#btoans])*", 'letters from "-=!ldmc#btoans"'))
_FLAGS = (
    *("out_header", "dep_var_labels_include", "align", "t_auto", "p_auto", "df", "float"),
    *("header", "initial_zero", "intercept_bottom", "intercept_top", "multicolumn", "no_space"),
    *("notes_append", "object_names", "single_row", "nobs", "escape"),
    *("summary", "mean_sd", "min_max", "median", "iqr", "flip", "rownames"),
)
_READERS: dict[str, Reader] = {
    **dict.fromkeys(_FLAGS, checks.flag),
    **dict.fromkeys(("model_names", "model_numbers"), _optional(checks.flag)),
    **dict.fromkeys(("title", "ci_separator", "digit_separator"), _text),
    **dict.fromkeys(("dep_var_caption", "notes_label"), _optional(_text)),
    **dict.fromkeys(("column_labels", "dep_var_labels"), _labels),
    **dict.fromkeys(("notes", "omit_labels", "omit_yes_no", "star_char"), _each(_text)),
    **dict.fromkeys(("keep", "omit", "order"), _items),
    **dict.fromkeys(("keep_stat", "omit_stat"), _each(_one_of(*_STATISTICS))),
    **dict.fromkeys(("summary_stat", "omit_summary_stat"), _each(_one_of(*SUMMARY_STATISTICS))),
    **dict.fromkeys(("table_layout", "omit_table_layout"), _layout),
    **{f"apply_{name}": _optional(_function) for name in ("coef", "se", "t", "p", "ci")},
    "type": _one_of(*get_args(Markup)),
    "style": _one_of(*get_args(Journal)),
    "out": _each(_path),
    "covariate_labels": _covariate_labels,
    "column_separate": _each(partial(checks.count, lowest=1, highest=10_000)),
    "add_lines": _lines,
    "ci": _each(_optional(checks.flag)),
    "ci_level": _each(_optional(checks.proportion)),
    "digits": lambda name, given: (
        None if is_missing(given) else _digits(name, 3 if given is None else given)
    ),
    "digits_extra": _digits,
    "decimal_mark": _spelled("[.,·]", '".", "," or "·"'),
    "star_cutoffs": _each(_optional(checks.proportion)),
    "notes_align": _optional(_one_of("l", "c", "r")),
    "report": _spelled(r"(v|[cstp]\*?)+", 'letters from "vcstp*", as in "vc*s"'),
    "label": _spelled(_LABEL, 'letters, digits and the signs ":._+/-", as in "tab:wages"'),
    "float_env": _one_of("table", "table*", "sidewaystable"),
    "table_placement": _spelled("[htbp!H]*", 'letters from "htbp!H"'),
    "font_size": _optional(partial(checks.choice, options=_SIZES.split())),
    "column_sep_width": _spelled(
        r"[-+]?(\d+\.?\d*|\.\d+) ?(pt|mm|cm|in|ex|em|bp|pc)", 'a length, such as "5pt"'
    ),
}


def read_settings(given: Mapping[str, Any], models: int) -> Settings:
    settings = Settings(**{name: read(name, given[name]) for name, read in _READERS.items()})
    for name in ("coef", "se", "t", "p", "ci_custom"):
        setattr(settings, name, _for_each_model(name, given[name], models))
    settings.ci = _carried_on(settings.ci, False, models)
    settings.ci_level = _carried_on(settings.ci_level, 0.95, models)
    settings.stars = _stars(settings.star_cutoffs, settings.star_char)
    settings.figures = Figures(
        settings.digits,
        settings.digits_extra,
        settings.decimal_mark,
        settings.digit_separator,
        settings.initial_zero,
    )
    # R's users put the label in the title, which is otherwise text here.
    if found := re.search(rf"\\label\{{({_LABEL})\}}", settings.title):
        settings.title = settings.title.replace(found[0], "").strip()
        settings.label = settings.label or found[1]
    _check_lengths(settings, models)
    return settings


def _for_each_model(name: str, given: Any, models: int) -> list[Any]:
    """None stands for the model's own numbers."""
    if given is None or (name == "se" and (callable(given) or isinstance(given, str))):
        return [given] * models
    is_list = isinstance(given, list | tuple)
    is_vector = is_list and len(given) > 1 and all(isinstance(x, numbers.Real) for x in given)
    if models == 1 and (is_vector or not is_list):
        return [given]
    if not is_list or len(given) > models:
        raise RlinregError(
            f"{name} must be a list with one entry for each model, and the table has "
            f"{counted(models, 'model')}. An entry of None leaves a model's own numbers."
        )
    return [*given, *[None] * (models - len(given))]


def _carried_on(given: list[Any], last: Any, models: int) -> list[Any]:
    """A model with no entry has that of the model before it."""
    return [last := last if each is None else each for each in [*given, *[None] * models][:models]]


def _stars(cutoffs: list[float | None], signs: list[str]) -> list[tuple[float, str]]:
    """Each cutoff that is used, from the mildest, with its sign."""
    if len(signs) == 1:
        signs = [signs[0] * count for count in range(1, len(cutoffs) + 1)]
    if len(signs) < len(cutoffs):
        raise RlinregError("star_char must be one sign, or a sign for each of the star_cutoffs.")
    stars = [(cutoff, sign) for cutoff, sign in zip(cutoffs, signs, strict=False) if cutoff]
    if stars != sorted(stars, key=lambda star: -star[0]):
        raise RlinregError("star_cutoffs must fall, as in [0.1, 0.05, 0.01].")
    return stars


def _check_lengths(settings: Settings, models: int) -> None:
    if settings.omit_labels and len(settings.omit_labels) != len(settings.omit):
        raise RlinregError("omit_labels must have one label for each entry of omit.")
    if len(settings.omit_yes_no) != 2:
        raise RlinregError('omit_yes_no must be two words, as in ["Yes", "No"].')
    for line in settings.add_lines:
        if len(line) > models + 1:
            raise RlinregError(
                f"A line of add_lines ({listing(line)}) is too long. It has a label, and then a "
                f"cell for each model, and the table has {counted(models, 'model')}."
            )
