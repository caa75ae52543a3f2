"""Compute community features, cluster them into states, forecast, and solve for a policy."""
