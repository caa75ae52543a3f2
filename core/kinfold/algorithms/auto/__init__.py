"""The default method: model selection by minimum description length."""
