"""Benchmarks, by the question that they answer: ``python -m benchmarks --help``."""
