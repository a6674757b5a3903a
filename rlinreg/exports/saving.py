from rlinreg.saving.files import FileError
from rlinreg.saving.interface import load, save

__all__ = ["FileError", "load", "save"]
