"""Changing a fit's terms, by hand or by AIC."""
