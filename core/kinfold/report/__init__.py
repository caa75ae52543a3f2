"""The self-contained HTML report of a study's data, parameters and results."""
