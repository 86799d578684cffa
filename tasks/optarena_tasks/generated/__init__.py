"""Offline tasks with a known optimum, which need no download and take an `instance` seed."""
