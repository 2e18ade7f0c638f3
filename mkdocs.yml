site_name: radar-envs
site_description: Reinforcement-learning environments for cognitive radar
strict: true

theme:
  name: material
  font: false
  features:
    - content.code.copy
    - navigation.sections

markdown_extensions:
  - tables
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn

nav:
  - index.md
  - getting-started.md
  - Tasks:
      - tasks/mode-selection.md
      - tasks/quiet-tracking.md
      - network-model.md
      - tasks/stap-localization.md
      - tasks/stap-adaptation.md
      - tasks/stap-search.md
  - Using it:
      - interfaces.md
      - trainers.md
      - comparing.md
      - extending.md
  - leaderboard.md
  - performance.md
  - The papers:
      - papers/mode-selection.md
      - papers/localization.md
  - architecture.md
