"""Each shape of table, turned into arms."""
