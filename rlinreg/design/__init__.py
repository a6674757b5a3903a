"""Model frame -> design matrix: R's coding decided here, and the matrix filled by patsy."""
