"""Which of the caller's variables a name in quotes means."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from rlinreg import FormulaError, data, lm

CARS = data("cars")
FORMULA = "dist ~ poly(speed, degree)"
degree = 1
GLOBAL_DEGREE = 2


def closure(degree):
    return lambda formula: lm(formula, CARS)


class Maker:
    @staticmethod
    def closure(degree):
        return lambda formula: lm(formula, CARS)


def test_a_running_function_is_seen_from_whatever_is_written_in_it():
    degree = 3  # noqa: F841

    class Local:
        degree = 4

        def fit(self):
            return lm(FORMULA, CARS)

    def middle():
        return lambda: lm(FORMULA, CARS)

    fits = [Local().fit(), middle()(), CARS.pipe(lambda d: lm(FORMULA, d))]
    fits.append(CARS.pipe((lm, "data"), FORMULA))
    assert [fit.rank for fit in fits] == [4] * 4


def test_a_thread_does_not_take_the_global():
    degree = 3  # noqa: F841
    with ThreadPoolExecutor(1) as pool:
        with pytest.raises(FormulaError, match=r"env=\{'degree': degree\}"):
            pool.submit(lambda: lm(FORMULA, CARS)).result()
        with pytest.raises(FormulaError, match="'degree' is not a column"):
            pool.submit(lm, FORMULA, CARS).result()
        assert pool.submit(lambda: lm("dist ~ poly(speed, GLOBAL_DEGREE)", CARS)).result().rank == 3


@pytest.mark.parametrize("make", [closure, Maker.closure])
def test_a_returned_closure_takes_only_the_globals_that_nothing_hides(make):
    with pytest.raises(FormulaError, match=r"'degree' may be a variable of .*closure\(\)"):
        make(3)(FORMULA)
    assert make(3)("dist ~ poly(speed, GLOBAL_DEGREE)").rank == 3


def test_a_closure_whose_maker_is_gone_takes_no_global():
    variables = {"lm": lm, "CARS": CARS, "degree": 1}
    exec(f"def make(degree): return lambda: lm({FORMULA!r}, CARS)", variables)  # noqa: S102
    with pytest.raises(FormulaError, match="may be a variable"):
        variables.pop("make")(3)()


def test_recursion_does_not_mix_up_calls():
    def ranks(degree):
        return [lm(FORMULA, CARS).rank for _ in "a"] + (ranks(degree - 1) if degree > 1 else [])

    def handed_down(degree, fit=None):
        return fit() if fit else handed_down(2, lambda: lm(FORMULA, CARS))

    assert ranks(3) == [4, 3, 2]
    with pytest.raises(FormulaError, match="cannot be read from here"):
        handed_down(3)


def test_a_lambda_sees_the_comprehension_around_it():
    fits = [CARS.pipe(lambda d: lm(FORMULA, d)) for degree in (2, 3)]
    assert [fit.rank for fit in fits] == [3, 4]
    assert [fit.rank for fit in (lm(FORMULA, CARS) for degree in (2, 3))] == [3, 4]


def twice_nested(unused):
    def middle(degree):
        return lambda formula: lm(formula, CARS)

    return middle(3)


def lambdas():
    return [lambda formula: lm(formula, CARS) for degree in (2, 3)]


@pytest.mark.parametrize("fit", [twice_nested(0), lambdas()[0]])
def test_a_global_is_seen_through_several_returned_functions(fit):
    assert fit("dist ~ poly(speed, GLOBAL_DEGREE)").rank == 3
    with pytest.raises(FormulaError, match="'degree' may be a variable"):
        fit(FORMULA)


def test_a_notebooks_cells_see_each_other():
    notebook = {"lm": lm, "CARS": CARS, "F": FORMULA, "degree": 2, "__name__": "__main__"}
    cells = [
        "class Course:\n def fits(self): return (lm(F, CARS) for _ in 'a')",
        "first = [lm(F, CARS) for degree in (1, 3)]; later = (lambda: lambda: lm(F, CARS))()()",
        "ranks = [fit.rank for fit in (*first, later, *Course().fits())]",
    ]
    for cell in cells:
        exec(cell, notebook)  # noqa: S102
    assert notebook["ranks"] == [2, 4, 3, 3]


def test_a_function_of_the_same_name_lends_no_variable():
    make = lambda: lambda: lm("dist ~ poly(speed, GLOBAL_DEGREE)", CARS)  # noqa: E731
    assert (lambda GLOBAL_DEGREE: make()())(5).rank == 3
