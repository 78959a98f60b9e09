"""From a file to features and labels.

`formats` opens any file as a `table.Table` with one library call, whose arguments, for `text`,
`layout` settles. `columns` gives each column its role, `labels` reads the labels and pairs them
with the rows, and `dataset` runs these steps. What could be read in two ways is a ValueError that
names the flag that settles it.
"""
