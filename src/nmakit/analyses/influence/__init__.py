"""How much single studies matter: each left out, predicted from the rest, or shifted."""
