"""The classic data sets that come with R."""

from typing import overload

import pandas as pd

from rlinreg.errors import RlinregError, listing, suggestion
from rlinreg.porting import public
from rlinreg.resources import bundled_folder

_TITLES = {
    "airquality": "New York Air Quality Measurements",
    "anscombe": "Anscombe's Quartet of 'Identical' Simple Linear Regressions",
    "cars": "Speed and Stopping Distances of Cars",
    "ChickWeight": "Weight Versus Age of Chicks on Different Diets",
    "chickwts": "Chicken Weights by Feed Type",
    "esoph": "Smoking, Alcohol and (O)esophageal Cancer",
    "faithful": "Old Faithful Geyser Data",
    "infert": "Infertility after Spontaneous and Induced Abortion",
    "InsectSprays": "Effectiveness of Insect Sprays",
    "iris": "Edgar Anderson's Iris Data",
    "LifeCycleSavings": "Intercountry Life-Cycle Savings Data",
    "longley": "Longley's Economic Regression Data",
    "mtcars": "Motor Trend Car Road Tests",
    "PlantGrowth": "Results from an Experiment on Plant Growth",
    "Puromycin": "Reaction Velocity of an Enzymatic Reaction",
    "sleep": "Student's Sleep Data",
    "stackloss": "Brownlee's Stack Loss Plant Data",
    "state.x77": "US State Facts and Figures",
    "swiss": "Swiss Fertility and Socioeconomic Indicators (1888) Data",
    "ToothGrowth": "The Effect of Vitamin C on Tooth Growth in Guinea Pigs",
    "trees": "Diameter, Height and Volume for Black Cherry Trees",
    "warpbreaks": "The Number of Breaks in Yarn during Weaving",
    "women": "Average Heights and Weights for American Women",
}

_CHICKS = """18 16 15 13 9 20 10 8 17 19 4 6 11 3 1 12 2 5 14 7 24 30 22 23 27 28 26 25 29 21
    33 37 36 31 39 38 32 40 34 35 44 45 43 41 47 49 46 50 42 48"""
# A CSV file cannot hold the order of the levels, which decides a model's baseline.
_FACTOR_LEVELS = {
    "ChickWeight": {"Chick": _CHICKS.split(), "Diet": ["1", "2", "3", "4"]},
    "chickwts": {"feed": ["casein", "horsebean", "linseed", "meatmeal", "soybean", "sunflower"]},
    "esoph": {
        "agegp": ["25-34", "35-44", "45-54", "55-64", "65-74", "75+"],
        "alcgp": ["0-39g/day", "40-79", "80-119", "120+"],
        "tobgp": ["0-9g/day", "10-19", "20-29", "30+"],
    },
    "infert": {"education": ["0-5yrs", "6-11yrs", "12+ yrs"]},
    "InsectSprays": {"spray": ["A", "B", "C", "D", "E", "F"]},
    "iris": {"Species": ["setosa", "versicolor", "virginica"]},
    "PlantGrowth": {"group": ["ctrl", "trt1", "trt2"]},
    "Puromycin": {"state": ["treated", "untreated"]},
    "sleep": {"group": ["1", "2"], "ID": [str(patient) for patient in range(1, 11)]},
    "ToothGrowth": {"supp": ["OJ", "VC"]},
    "warpbreaks": {"wool": ["A", "B"], "tension": ["L", "M", "H"]},
}
_ORDERED_FACTORS = ("Chick", "agegp", "alcgp", "tobgp")


@overload
@public
def data() -> pd.DataFrame: ...
@overload
@public
def data(name: str) -> pd.DataFrame: ...
@public
def data(name: str | None = None) -> pd.DataFrame:
    """A fresh copy of one of R's data sets or, with no name, the list of them: R's `data()`.

    The index holds R's row names, so rows that R numbers count from 1. Factors are Categoricals
    with R's order of levels. An integer column with missing values is float, with NaN for NA.

    Returns:
        The set with that `name`, or a table of each set's name and title.

    >>> from rlinreg import data
    >>> data("mtcars").loc[["Mazda RX4", "Valiant"], ["mpg", "wt"]]
                mpg    wt
    Mazda RX4  21.0  2.62
    Valiant    18.1  3.46
    >>> data()["Item"].head(3).tolist()
    ['airquality', 'anscombe', 'cars']
    """
    if name is None:
        return pd.DataFrame({"Item": list(_TITLES), "Title": list(_TITLES.values())})
    if not isinstance(name, str):
        raise RlinregError(
            f'data() takes a name in quotes, such as "mtcars", not a {type(name).__name__}.'
        )
    if name not in _TITLES:
        raise RlinregError(
            f"There is no data set named {listing([name])}.{suggestion(name, _TITLES, 0.7)}"
            " Call data() to list those that are included. For another, call saveRDS() in R, and"
            " read the file with the rdata package's read_rds()."
        )
    factors = {
        column: pd.CategoricalDtype(levels, ordered=column in _ORDERED_FACTORS)
        for column, levels in _FACTOR_LEVELS.get(name, {}).items()
    }
    path = bundled_folder("datasets") / f"{name}.csv"
    # The copy joins columns of one type into one block, which pandas reads faster.
    return pd.read_csv(path, index_col=0, dtype=factors).copy()
