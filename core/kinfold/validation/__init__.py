"""Validation of results: perturbation, null models, parameter sweeps and benchmarks."""
