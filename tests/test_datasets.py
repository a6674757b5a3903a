import pandas as pd
import pytest

from rlinreg import RlinregError, resources
from rlinreg.datasets import data
from rlinreg.resources import bundled_folder

# From R: nrow(), each column's type (double, integer or factor), and
# sum(data.matrix(set), na.rm = TRUE), in which a factor counts as its level's position.
IN_R = {
    "airquality": (153, "dddiii", 48960.5),  # R's first two are integers with NA.
    "anscombe": (11, "dddddddd", 726.03),
    "cars": (50, "dd", 2919),
    "ChickWeight": (578, "ddff", 93076),
    "chickwts": (71, "df", 18807),
    "esoph": (88, "fffdd", 1701),
    "faithful": (272, "dd", 20232.677),
    "infert": (248, "fdddddid", 28012),
    "InsectSprays": (72, "df", 936),
    "iris": (150, "ddddf", 2378.7),
    "LifeCycleSavings": (50, "ddddd", 57878.48),
    "longley": (16, "dddddid", 51305.931),
    "mtcars": (32, "ddddddddddd", 13942.202),
    "PlantGrowth": (30, "df", 212.19),
    "Puromycin": (23, "ddf", 2958.18),
    "sleep": (20, "dff", 170.8),
    "stackloss": (21, "dddd", 3892),
    "state.x77": (50, "dddddddd", 3982754.73),
    "swiss": (47, "ddiidd", 9839.76),
    "ToothGrowth": (60, "dfd", 1288.8),
    "trees": (31, "ddd", 3702),
    "warpbreaks": (54, "dff", 1709),
    "women": (15, "dd", 3026),
}


def column_type(column):
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "f"
    return {"float64": "d", "int64": "i"}[column.dtype.name]


@pytest.mark.parametrize("name", IN_R)
def test_a_set_has_the_size_types_and_values_it_has_in_r(name):
    n_rows, types, total = IN_R[name]
    frame = data(name)
    columns = [column for _, column in frame.items()]
    numbers = [c.cat.codes.astype(int) + 1 if column_type(c) == "f" else c for c in columns]
    assert len(frame) == n_rows
    assert "".join(map(column_type, columns)) == types
    assert sum(column.sum() for column in numbers) == pytest.approx(total, rel=1e-13)


def test_the_index_holds_r_row_names():
    assert data("cars").index.tolist() == list(range(1, 51))
    assert data("longley").index.tolist() == list(range(1947, 1963))
    assert data("swiss").index[:2].tolist() == ["Courtelary", "Delemont"]
    assert data("mtcars").index.name is None


def test_column_names_keep_their_dots():
    assert list(data("stackloss")) == ["Air.Flow", "Water.Temp", "Acid.Conc.", "stack.loss"]


def test_levels_are_in_r_order_and_unordered():
    assert data("warpbreaks")["tension"].cat.categories.tolist() == ["L", "M", "H"]
    assert data("ToothGrowth")["supp"].cat.categories.tolist() == ["OJ", "VC"]
    assert not data("warpbreaks")["tension"].cat.ordered


def test_missing_values_are_nan():
    assert data("airquality").isna().sum().tolist() == [37, 7, 0, 0, 0, 0]


def test_each_call_gives_a_fresh_copy():
    edited = data("cars")
    edited.loc[1, "speed"] = -1.0
    assert data("cars").loc[1, "speed"] == 4


def test_the_listing_the_files_and_the_readme_name_the_same_sets():
    folder = bundled_folder("datasets")
    readme = (folder / "README.md").read_text(encoding="utf-8").splitlines()
    assert list(data()) == ["Item", "Title"]
    assert data()["Item"].tolist() == list(IN_R)
    assert {path.stem for path in folder.glob("*.csv")} == set(IN_R)
    assert [line[3:] for line in readme if line.startswith("## ")] == list(IN_R)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("mtcar", "no data set named 'mtcar'. Did you mean 'mtcars'"),
        ("toothgrowth", "Did you mean 'ToothGrowth'"),
        ("attitude", r"named 'attitude'\. Call data\(\) to list.*saveRDS"),
        ("../datasets/iris", "no data set named"),
        (["iris"], "takes a name in quotes.*not a list"),
    ],
)
def test_an_unknown_name_is_refused(name, message):
    with pytest.raises(RlinregError, match=message):
        data(name)


def test_a_wheel_uses_its_own_copy_and_a_checkout_the_top_level_folder(tmp_path, monkeypatch):
    root = tmp_path.resolve()
    monkeypatch.setattr(resources, "__file__", str(root / "rlinreg" / "resources.py"))
    assert bundled_folder("datasets") == root / "datasets"
    (root / "rlinreg" / "bundled" / "datasets").mkdir(parents=True)
    assert bundled_folder("datasets") == root / "rlinreg" / "bundled" / "datasets"
