"""Builds the generated parts of the site. Only `hooks.py` knows MkDocs."""
