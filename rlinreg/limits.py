"""The sizes past which input is refused. Each is set well above real use."""

FORMULA_TOKENS = 200_000
NESTING = 60
TERMS = 50_000
# Products of terms tried while a formula expands, counting those that turn out to be repeats.
TERM_PRODUCTS = 500_000
# The distinct values of anything that is turned into a factor, before rows are selected.
DISTINCT_VALUES = 100_000
# A factor's coding is a square matrix, so a model takes fewer levels than that.
LEVELS = 10_000
COLUMNS = 200_000
# The numbers in a triangular factor (800 MB), and in a vector or matrix made by a formula.
CELLS = 100_000_000
SEQUENCE_LENGTH = 50_000_000
DEGREE = 50
PENALTIES = 100_000
EPOCHS = 1_000_000
# Of a saved model's file.
MOST_BYTES = 2**30
# The coefficients of an additive model.
SMOOTH_COLUMNS = 2000
