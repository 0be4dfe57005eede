"""Pairwise distances that are right on every input, and fast."""

from pairspec.functions import cdist, distance, dtw_path, nearest, paired, pdist, within
