"""From a posterior to labelled tables."""
