"""Results as documents: `sections` describe them in `blocks`, and `formats` write those out."""
