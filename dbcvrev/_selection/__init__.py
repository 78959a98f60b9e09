"""Choosing a clustering: the scorer and the search."""
