"""Choosing a clustering: `tune`, the search and the scorer."""
