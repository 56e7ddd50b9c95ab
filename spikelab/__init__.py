"""A lab for high-dimensional PCA."""

__version__ = "0.1.0"
