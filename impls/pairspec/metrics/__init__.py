"""One record for each metric: its form, its safe formula, and how to rank by it.

A file here lists its records as `RECORDS`, and `catalogue.py` finds them.
"""
