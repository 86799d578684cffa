"""What a plugin author sees: spaces, problems, noise, constraints, tasks, methods and options."""
