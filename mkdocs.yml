# Build with `mkdocs build`, into site/. Paths in `nav` start at the top of the repository.
site_name: rlinreg
site_description: R-style linear and ridge regression for Python
strict: true
use_directory_urls: false # so that site/index.html also works with no server
hooks: [tools/mkdocs_hooks.py]
watch: [README.md, vignettes, rlinreg]
validation:
  anchors: warn
  unrecognized_links: warn

nav:
  - Home: README.md
  - Vignettes:
      - Introduction: vignettes/introduction.md
      - vignettes/r-to-python.md
      - vignettes/ridge.md
      - vignettes/factors.md
      - vignettes/model-checking.md
      - vignettes/from-scratch.md
      - vignettes/larger-than-memory.md
  - Manual:
      - docs/formulas.md
      - docs/tables.md
      - docs/toolbox.md
      - docs/differences.md
      - docs/limits.md
      - docs/numerics.md
      - docs/performance.md
      - docs/dask.md
      - datasets/README.md
      - docs/reference/linear.md
  - Project:
      - docs/contributing.md
      - CHANGELOG.md

theme:
  name: readthedocs
  highlightjs: false # Pygments colours the code, so the site loads nothing from elsewhere
  navigation_depth: 3
extra_css: [tools/mkdocs.css]

markdown_extensions:
  - pymdownx.highlight: { noclasses: true }
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      # The same anchors as a code host makes.
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            extensions: [tools/mkdocs_hooks.py:FenceExamples]
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            separate_signature: true
            show_overloads: false
            docstring_section_style: list
            docstring_options: { warn_missing_types: false }
