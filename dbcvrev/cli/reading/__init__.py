"""From a file to features and labels.

`formats` opens a file as a `table.Table`, through one library call for each format; for text,
`layout` first settles that call's arguments. `columns` gives each column its role, `pairing`
matches a file of labels to the rows, and `dataset` puts these together. Whatever could be read in
two ways is a ValueError that names the flag that settles it.
"""

from .dataset import read_points

__all__ = ["read_points"]
