"""Methods that return a hierarchy of nested communities."""
