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
  - Radar networks:
      - tasks/silent-watch.md
      - tasks/spectrum-sharing.md
      - tasks/quiet-tracking.md
      - tasks/mode-selection.md
      - network-model.md
  - Airborne radar:
      - tasks/stap-tracking.md
      - tasks/stap-calibration.md
      - tasks/stap-search.md
      - tasks/stap-localization.md
      - tasks/stap-adaptation.md
      - space-time.md
      - stap-validation.md
  - Using it:
      - interfaces.md
      - training.md
      - trainers.md
      - gpu.md
      - comparing.md
      - sweeps.md
  - Bringing your own:
      - data.md
      - files.md
      - extending.md
      - own-stages.md
  - leaderboard.md
  - performance.md
  - timings.md
  - The papers:
      - papers/mode-selection.md
      - papers/localization.md
  - architecture.md
