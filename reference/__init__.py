"""Slow, plain implementations that dbcvrev is tested and measured against."""
