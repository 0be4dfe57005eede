name: conformance
on: [push, pull_request]
jobs:
  pairspec:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.15"
      # Set the variable PAIRSPEC to where pip finds it: git+ and the repository's URL.
      - run: pip install . "$PAIRSPEC"
        env:
          PAIRSPEC: ${{ vars.PAIRSPEC }}
      - run: pairspec check mylib:euclidean --metric euclidean --junit pairspec.xml
