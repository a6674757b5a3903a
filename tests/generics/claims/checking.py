import contract as c

ANSWERS = {
    "least_squares": c.INFLUENCE | c.TERM_PLOTS | {"dwtest", "bgtest", "resettest", "ncvTest"},
    **dict.fromkeys(["glm", "glm_nb"], c.INFLUENCE | c.TERM_PLOTS),
}
