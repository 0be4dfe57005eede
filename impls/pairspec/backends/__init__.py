"""The kernels of each backend. The entry point group `pairspec.backends` lists them."""
