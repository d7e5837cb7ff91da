site_name: equilearn
site_description: Independent learners that find a Nash equilibrium from their own feedback alone

# The site needs no network, and can be opened from its folder without a server.
use_directory_urls: false

theme:
  name: material
  font: false
  features:
    - content.code.copy
    - navigation.footer
    - navigation.tabs

extra_css: [style.css]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: google
            docstring_section_style: list
            filters: ["!^_"]
            heading_level: 3
            line_length: 88
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_root_full_path: false
            show_root_heading: true
            show_source: false

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

validation:
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn

nav:
  - Home: index.md
  - Tutorials:
      - Roads: tutorials/roads.md
      - A neighbourhood: tutorials/neighbourhood.md
      - Devices: tutorials/devices.md
      - Games: tutorials/games.md
  - How-to guides:
      - how-to/install.md
      - Roads:
          - how-to/load-a-network.md
          - how-to/use-gis-files.md
          - how-to/import-from-other-tools.md
          - how-to/model-turns.md
          - how-to/model-signals.md
          - how-to/solve-an-assignment.md
          - how-to/compare-with-counts.md
          - how-to/calibrate-demand.md
          - how-to/simulate-day-to-day-learning.md
          - how-to/study-disruptions.md
          - how-to/measure-cut-through.md
          - how-to/appraise-a-scheme.md
          - how-to/rank-links.md
          - how-to/find-the-worst-attack.md
          - how-to/place-tolls.md
          - how-to/steer-traffic.md
          - how-to/present-results.md
      - Devices and radios:
          - how-to/tune-a-live-device.md
          - how-to/model-a-wireless-network.md
          - how-to/use-a-radio-trace.md
      - Experiments:
          - how-to/record-a-run.md
          - how-to/judge-a-run.md
          - how-to/run-a-sweep.md
          - how-to/fit-a-learning-rule.md
          - how-to/use-pettingzoo.md
      - Extending:
          - how-to/write-a-rule.md
          - how-to/write-a-game.md
          - how-to/write-a-delay-function.md
          - how-to/contribute.md
  - Reference:
      - Python API:
          - Overview: reference/api.md
          - reference/api/playing.md
          - reference/api/rules.md
          - reference/api/games.md
          - reference/api/networks.md
          - reference/api/traffic.md
          - reference/api/planning.md
          - reference/api/experiments.md
          - reference/api/extending.md
      - reference/cli.md
      - reference/scenarios.md
      - reference/input-formats.md
      - reference/outputs.md
      - reference/road-models.md
      - reference/rules.md
      - reference/games.md
      - reference/analysis.md
      - reference/live-tuning.md
      - reference/limits.md
      - reference/benchmarks.md
      - reference/glossary.md
  - Explanation:
      - explanation/routing-game.md
      - explanation/solver.md
      - explanation/planning.md
      - explanation/adaptive-step.md
      - explanation/seeking.md
      - explanation/convergence.md
      - explanation/fitting.md
      - explanation/publications.md
      - explanation/algorithm1.md
      - explanation/architecture.md
