"""Give the site the repository's own layout, so that one relative link works in both."""

import re
from pathlib import Path

import griffe
from mkdocs.structure.files import File

ROOT = Path(__file__).resolve().parent.parent
PUBLISHED = [
    "README.md",
    "CHANGELOG.md",
    "datasets/README.md",
    "docs/**/*.*",
    "tools/mkdocs.css",
    "vignettes/**/*.*",
]
LINK = re.compile(r"(?<!!)\[(?P<words>[^\]]+)\]\((?P<target>[\w./-]+)(#[^)]*)?\)")
EXAMPLE = re.compile(r"^>>> .*(\n.+)*", re.MULTILINE)


def on_files(files, config):
    """MkDocs reads only docs/, and puts it at the top. Read from the repository instead."""
    for file in [file for file in files if file.src_dir == config.docs_dir]:
        files.remove(file)
    for pattern in PUBLISHED:
        for path in ROOT.glob(pattern):
            name = path.relative_to(ROOT).as_posix()
            files.append(File(name, str(ROOT), config.site_dir, config.use_directory_urls))


def on_page_markdown(markdown, page, config, files):
    """The site has no source files, so a link to one keeps only its words."""
    published = {Path(file.abs_src_path) for file in files if file.abs_src_path}

    def resolved(link):
        target = (Path(page.file.abs_src_path).parent / link["target"]).resolve()
        return link["words"] if target.exists() and target not in published else link[0]

    return LINK.sub(resolved, markdown)


class FenceExamples(griffe.Extension):
    """Show a docstring's `>>>` lines as code. Markdown would take them for a quotation."""

    def on_instance(self, *, obj, **_):
        if obj.docstring:
            text = EXAMPLE.sub(r"```pycon\n\g<0>\n```", obj.docstring.value)
            obj.docstring.value = text.replace("<BLANKLINE>", "")
