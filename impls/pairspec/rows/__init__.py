"""The one way in for every argument of every function.

what the caller passed
    │  reader.py, with frames.py     no value is changed
    ▼
Table: values, column names, missing entries
    │  a Form: forms.py, missing.py, series.py and others; names.py compares two tables
    ▼
Rows: valid values, held as a metric computes on them, and what follows from them alone
"""
