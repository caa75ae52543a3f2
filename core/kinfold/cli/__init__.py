"""Command-line interface. Library imports are deferred to keep `kinfold --help` fast."""
