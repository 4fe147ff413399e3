site_name: Hitherto
site_description: Fast, leak-proof features for time-stamped tables
exclude_docs: "*.py"
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
extra_css: [manual.css]
markdown_extensions:
  - tables
  - pymdownx.highlight: {pygments_lang_class: true}
  - pymdownx.superfences
  - pymdownx.snippets
  - toc: {permalink: true}
validation:
  omitted_files: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            extensions: [docs/fence_doctests.py]
            heading_level: 3
            line_length: 100
            members: false
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
            docstring_options: {warn_unknown_params: false, warn_missing_types: false}
nav:
  - Start: index.md
  - How do I: how-do-i.md
  - Concepts:
      - Plan: plan.md
      - Time rules: time-rules.md
      - The time grid: time-grid.md
      - Several tables: sources.md
      - Glossary: glossary.md
  - Steps:
      - Calendar: steps/calendar.md
      - History: steps/history.md
      - Tabular: steps/tabular.md
      - Text: steps/text.md
      - Your own: steps/own.md
  - Recipes:
      - Forecasting: recipes/forecasting.md
      - Subscriptions and churn: recipes/subscriptions.md
      - Sensors: recipes/sensors.md
      - Text: recipes/text.md
  - Judging features:
      - Evaluate: evaluate.md
      - The report: report.md
      - Suggest: suggest.md
      - Audit: audit.md
  - Running:
      - Command line: command-line.md
      - Files: files.md
      - Saving and scale: serving.md
      - In production: production.md
      - Saved format: saved-format.md
  - About:
      - Moving from other tools: moving.md
      - Speed: speed.md
      - Limits: limits.md
      - Architecture: architecture.md
      - Changelog: changelog.md
