"""Terms and data -> model frame: R's values, evaluated, with the rows to be fitted."""
