"""Static figures (PNG, SVG, PDF) through matplotlib. Lengths are in points; y points down."""
