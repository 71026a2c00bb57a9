"""How much single studies matter: each left out, or predicted from the rest."""
