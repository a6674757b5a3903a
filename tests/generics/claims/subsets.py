ANSWERS = {
    name: {"MSEP", "RMSEP", "validationplot", "coefplot", "explvar"} for name in ("pcr", "plsr")
}
