"""Models as files of plain data. docs/format.md describes the format.

Every name that reaches a file is written out in this package, or where a model registers. So a
class can change freely, but a change to what is stored needs a look at `versions.py`.
"""
