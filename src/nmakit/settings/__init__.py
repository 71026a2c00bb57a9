"""What users may set, and the checks of it. Loads no numerical library."""
