site_name: pairspec
site_description: The executable specification of pairwise distances.
strict: true
hooks: [sitegen/hooks.py]
theme:
  name: material
  font: false
  icon:
    logo: material/vector-line
  features: [navigation.sections, navigation.footer, content.code.copy, search.highlight]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: blue grey
      toggle: {icon: material/weather-night, name: Switch to dark}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: blue grey
      toggle: {icon: material/weather-sunny, name: Switch to light}
extra_css: [assets/site.css]
validation:
  anchors: warn
markdown_extensions:
  - attr_list
  - md_in_html
  - tables
  - pymdownx.highlight
  - pymdownx.superfences
  - pymdownx.arithmatex: {generic: true}
  - toc: {permalink: true, toc_depth: 3}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [reference, conformance, impls]
          options:
            preload_modules: [pairspec_reference]
            show_root_heading: true
            show_source: false
            heading_level: 3
            separate_signature: true
            docstring_section_style: list
nav:
  - Overview: index.md
  - Specification:
      - spec/levels.md
      - spec/choosing.md
      - spec/conventions.md
      - Metrics: []  # Filled from the reference.
  - Evidence:
      - evidence/conformance.md
      - Counterexamples: []  # Filled from the stored reports.
      - evidence/speed.md
  - Manual:
      - guides/ci.md
      - guides/backend.md
      - guides/protocol.md
      - guides/library.md
      - guides/neighbours.md
      - guides/integrations.md
      - guides/migrating.md
      - guides/benchmarks.md
  - Reference:
      - reference/api.md
      - reference/formats.md
      - reference/architecture.md
      - reference/contributing.md
