name: benchmarks
on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  asv:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.15"
      - uses: actions/cache@v4
        with:
          path: |
            .asv/results
            evidence/dashboard.json
          key: asv-${{ github.run_id }}
          restore-keys: asv-
      - run: pip install ".[docs,peers]"
      - run: asv machine --yes --machine github
      - run: asv run -E existing --machine github --set-commit-hash "$GITHUB_SHA"
      - run: python -m sitegen.refresh dashboard
