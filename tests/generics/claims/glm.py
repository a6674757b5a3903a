ANSWERS = {name: {"confint_default"} for name in ("least_squares", "instrumental", "glm", "glm_nb")}
