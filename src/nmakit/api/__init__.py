"""The front that users call: entry functions, and results that display themselves."""
