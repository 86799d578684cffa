"""Numbers only: statistics, standings and the comparison of two runs."""
