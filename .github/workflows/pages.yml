name: pages
on:
  push:
    branches: [main]
  workflow_run:
    workflows: [benchmarks]
    types: [completed]
permissions:
  contents: read
  pages: write
  id-token: write
concurrency: pages
jobs:
  publish:
    runs-on: ubuntu-latest
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.15"
      # The latest results of the benchmarks workflow replace the committed ones, if there are any.
      - uses: actions/cache/restore@v4
        with:
          path: |
            .asv/results
            evidence/dashboard.json
          key: asv-${{ github.run_id }}
          restore-keys: asv-
      - run: pip install ".[docs]"
      - run: mkdocs build --strict
      - uses: actions/upload-pages-artifact@v3
        with:
          path: site
      - id: deploy
        uses: actions/deploy-pages@v4
