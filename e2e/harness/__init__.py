"""What the end-to-end tests, the fault run and the benchmarks share."""
