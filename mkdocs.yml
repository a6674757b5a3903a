# Build with `mkdocs build`, into site/. Paths in `nav` start at the top of the repository.
site_name: rlinreg
site_description: R-style regression modelling for Python
strict: true
use_directory_urls: false # so that site/index.html also works with no server
hooks: [tools/mkdocs_hooks.py]
watch: [README.md, vignettes, rlinreg]
validation:
  anchors: warn
  unrecognized_links: warn

nav:
  - Home: README.md
  - docs/functions.md
  - Start here:
      - Introduction: vignettes/introduction.md
      - vignettes/r-to-python.md
  - Vignettes:
      - vignettes/ridge.md
      - vignettes/factors.md
      - vignettes/model-checking.md
      - vignettes/from-scratch.md
      - "GLMs: yes or no, and how many": vignettes/glm.md
      - vignettes/experiments.md
      - vignettes/mixed.md
      - vignettes/curves.md
      - vignettes/choosing.md
      - vignettes/econometrics.md
      - vignettes/larger-than-memory.md
  - Formulas and data:
      - docs/formulas.md
      - docs/responses.md
      - docs/tables.md
      - docs/dask.md
      - datasets/README.md
  - Around a fit:
      - docs/describing.md
      - docs/tests.md
      - Plots: docs/plots.md
  - Models:
      - "Least squares: the toolbox": docs/toolbox.md
      - docs/glm.md
      - docs/categories.md
      - docs/robust.md
      - docs/gam.md
      - docs/curves.md
      - docs/mixed.md
      - docs/glmer.md
      - docs/gls.md
      - docs/experiments.md
      - docs/lasso.md
      - docs/subsets.md
      - docs/panels.md
      - docs/instruments.md
      - docs/covariances.md
      - docs/effects.md
      - docs/stargazer.md
  - Keeping a model:
      - docs/scoring.md
      - docs/saving.md
      - docs/sklearn.md
      - docs/bulk.md
  - What to expect:
      - docs/differences.md
      - docs/limits.md
      - docs/numerics.md
      - docs/performance.md
      - docs/timings.md
  - API reference:
      - docs/reference/linear.md
      - docs/reference/reading.md
      - docs/reference/inference.md
      - docs/reference/diagnostics.md
      - docs/reference/selection.md
      - docs/reference/glm.md
      - docs/reference/categories.md
      - docs/reference/robust.md
      - docs/reference/gam.md
      - docs/reference/curves.md
      - docs/reference/mixed.md
      - docs/reference/gls.md
      - docs/reference/experiments.md
      - docs/reference/effects.md
      - docs/reference/econometrics.md
      - docs/reference/describing.md
      - docs/reference/tests.md
      - docs/reference/plots.md
      - docs/reference/tables.md
      - docs/reference/keeping.md
      - docs/reference/errors.md
  - Project:
      - docs/contributing.md
      - docs/format.md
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
