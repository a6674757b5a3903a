"""Where the files that ship with the package are."""

from pathlib import Path


def bundled_folder(name: str) -> Path:
    """A folder such as "datasets": inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parent
    in_wheel = package / "bundled" / name
    return in_wheel if in_wheel.is_dir() else package.parent / name
