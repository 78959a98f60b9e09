"""From a metric and checked data to a source of distances for the engine."""
