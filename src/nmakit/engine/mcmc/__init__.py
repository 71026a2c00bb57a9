"""Exact inference by NUTS. The deterministic engine supplies only a change of variables."""
