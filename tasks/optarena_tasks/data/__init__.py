"""Downloads, checksums, the cache and lookup oracles, for every family of tasks and for plugins."""
