"""Each kind of source, turned into a `Table`."""
