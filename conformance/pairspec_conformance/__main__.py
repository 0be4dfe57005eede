"""`python -m pairspec_conformance` is the `pairspec` command."""

from pairspec_conformance.cli import main

raise SystemExit(main())
