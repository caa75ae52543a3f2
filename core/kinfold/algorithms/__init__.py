"""Community detection methods. Every `@method` function in this package is auto-registered."""
