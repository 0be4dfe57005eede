"""Everything around a backend's kernels: jobs, blocks, threads, repair and neighbours."""
