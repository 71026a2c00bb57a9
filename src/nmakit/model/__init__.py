"""From a network and a description of a model to the engine's arrays."""
