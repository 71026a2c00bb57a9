"""The whole consistency assessment: many fits, their tables, and a conclusion."""
