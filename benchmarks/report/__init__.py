"""Tables and charts, made from stored cells alone."""
