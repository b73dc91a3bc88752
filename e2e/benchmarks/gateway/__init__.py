"""The gateway's benchmark: `python -m benchmarks.gateway`."""
