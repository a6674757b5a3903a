"""Settings for every test, and the hook that makes a test of each Markdown page."""

import os

import matplotlib.pyplot as plt
import pytest
from hypothesis import settings
from pages import Page

os.environ["MPLBACKEND"] = "Agg"
plt.switch_backend("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


def pytest_collect_file(file_path, parent):
    return PageFile.from_parent(parent, path=file_path) if file_path.suffix == ".md" else None


class PageFile(pytest.File):
    def collect(self):
        yield PageExamples.from_parent(self, name="examples")


class PageExamples(pytest.Item):
    def runtest(self):
        page = Page(self.path)
        page.run()
        if page.faults:
            pytest.fail("\n\n".join(page.faults), pytrace=False)

    def reportinfo(self):
        return self.path, 0, self.path.name

    def repr_failure(self, excinfo):
        if excinfo.errisinstance(pytest.fail.Exception):
            return str(excinfo.value)
        excinfo.traceback = excinfo.traceback.cut(path=self.path)
        return excinfo.getrepr(style="short")
