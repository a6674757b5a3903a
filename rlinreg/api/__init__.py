"""The fronts that users call, and the results that print, predict and plot themselves."""
