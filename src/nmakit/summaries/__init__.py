"""From a posterior to the summary of a quantity, with its flag. Start at `summarise`."""
