"""R's printouts, as text and as HTML. Nothing here knows what a fit is.

Every text lacks its last newline, so that `print(text)` writes exactly what R writes.
"""
