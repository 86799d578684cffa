"""Other people's optimizers, each under its own defaults."""
