"""Deciding which study each row belongs to, and which rows are left out."""
