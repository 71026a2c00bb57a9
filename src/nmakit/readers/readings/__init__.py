"""The readings that a table's headers allow, tested against its values until one is left."""
