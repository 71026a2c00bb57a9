"""How much each study or comparison contributes to an estimate."""
