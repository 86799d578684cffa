"""From methods, tasks and seeds to planned trials, each with the identity of its code and data."""
