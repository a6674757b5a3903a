_OF_ANY_TESTED = {"Anova", "emmeans", "emtrends"}
ANSWERS = {
    "least_squares": _OF_ANY_TESTED | {"TukeyHSD", "model_tables"},
    "instrumental": _OF_ANY_TESTED,
}
ANSWERS |= dict.fromkeys(["glm", "glm_nb"], _OF_ANY_TESTED)
ANSWERS["panel"] = {"Anova"}
ARGUMENTS = {"emmeans": {"specs": "~ 1"}, "emtrends": {"var": "x"}}
_NO_FACTOR = {"aliased", "no_intercept", "intercept_only"}
UNDEFINED = {"emtrends": {"intercept_only"}, "TukeyHSD": _NO_FACTOR, "model_tables": _NO_FACTOR}
