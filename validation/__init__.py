"""Long checks of the engine's accuracy. Run `python -m validation --help`."""
