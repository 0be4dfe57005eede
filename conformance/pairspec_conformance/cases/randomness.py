"""The corpus's random numbers, which no version of any library changes."""

import numpy as np


def stream(seed: int, *keys: int) -> np.random.RandomState:
    """NumPy freezes PCG64's bits and what `RandomState` makes of them, but not `Generator`."""
    return np.random.RandomState(np.random.PCG64([seed % 2**64, *keys]))
