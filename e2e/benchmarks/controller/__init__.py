"""The controller half of docs/performance.md: `python -m benchmarks.controller --help`."""
