"""From a file to features and labels.

`sources` opens a file as a `table.Table`; for text, `dialect` and `header` first settle its layout.
`columns` gives each column its role, and `labels` turns a column of text into labels. Whatever
could be read in two ways is a ValueError that names the flag that settles it.
"""
