"""From what users write to methods and tasks: hooks, entries, names with options, and files."""
