site_name: Hitherto
site_description: Fast, leak-proof features for time-stamped tables
exclude_docs: "*.py"
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
markdown_extensions: [tables, pymdownx.highlight, pymdownx.superfences, pymdownx.snippets]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            extensions: [docs/fence_doctests.py]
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
  - Time rules: time-rules.md
  - Plan: plan.md
  - Steps:
      - Calendar: steps/calendar.md
      - History: steps/history.md
      - Tabular: steps/tabular.md
      - Text: steps/text.md
      - Your own: steps/own.md
  - Recipes:
      - Forecasting: recipes/forecasting.md
      - Sensors: recipes/sensors.md
      - Text: recipes/text.md
      - Subscriptions and churn: recipes/subscriptions.md
  - Judging features:
      - Evaluate and report: evaluate.md
      - Suggest: suggest.md
      - Audit: audit.md
  - Running:
      - Command line: command-line.md
      - Files: files.md
      - Serving and scale: serving.md
      - Saved format: saved-format.md
  - About:
      - Moving from other tools: moving.md
      - Speed: speed.md
      - Limits: limits.md
      - Architecture: architecture.md
      - Changelog: changelog.md
