"""A seeded fault run: `python -m chaos --help`."""
