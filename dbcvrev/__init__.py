"""Exact DBCV (Density-Based Clustering Validation), fast and in linear memory."""

__version__ = "0.1.0"
