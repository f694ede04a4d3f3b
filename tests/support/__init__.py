"""Rigs that the tests and benchmarks share."""
