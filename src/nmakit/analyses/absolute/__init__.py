"""Risks, rates and means under each treatment, and numbers needed to treat."""
