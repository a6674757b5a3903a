ANSWERS = {
    name: {"MSEP", "RMSEP", "R2", "validationplot", "coefplot", "explvar"}
    for name in ("pcr", "plsr")
}
