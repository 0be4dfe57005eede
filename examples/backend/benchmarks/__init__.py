from pairspec_conformance.benchmarks.suite import *  # noqa: F403
