"""The functions and classes that `import optarena` offers."""
