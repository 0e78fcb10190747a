title: Speaker Recognition
author: the svlib authors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [_build, "**.ipynb_checkpoints", "**/my-voices"]
execute:
  execute_notebooks: inline  # the cache mode would keep old outputs after svlib changes
  timeout: -1  # a reader's own corpus may be any size
  stderr_output: error
bibtex_bibfiles: [references.bib]
parse:
  myst_enable_extensions: [amsmath, colon_fence, dollarmath]
latex:
  use_jupyterbook_latex: false
html:
  extra_footer: >-
    Code and text: MIT licence. Speech from the TIMIT sample: © 1993 Linguistic Data Consortium,
    Creative Commons Attribution-NonCommercial-ShareAlike.
sphinx:
  recursive_update: true
  extra_extensions:
    - sphinx-mathjax-offline
    - svbook.publishing.extension
  config:
    autodoc_member_order: bysource
    autodoc_preserve_defaults: true
    autodoc_typehints: none
    bibtex_default_style: plain  # sorted by author; book.css hides its numeric labels
    bibtex_reference_style: author_year
    html_favicon: _static/favicon.svg
    math_numfig: false  # svbook numbers the equations
    html_context:
      default_mode: auto  # light or dark, as the reader's system prefers
    html_theme_options:
      navbar_persistent: []  # or the theme shows two search bars
    nb_eval_name_regex: ".+"
    nb_execution_raise_on_error: true  # or a second build would pass over a broken cell
    nb_execution_show_tb: true
    nb_merge_streams: true
    nb_render_markdown_format: myst
