"""Reaching a target: one call that takes values, a layout and parameters."""
