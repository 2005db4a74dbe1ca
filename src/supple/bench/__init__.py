"""Benchmarks, and the experiments of the two papers."""
