"""What is known of categories before any data: the likeness of amino acids."""

from collections.abc import Sequence

import numpy as np

from optarena.core.space import Array

_AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
# Hydropathy (Kyte and Doolittle, 1982), volume (Zamyatnin, 1972) and polarity (Grantham, 1974).
_SCALES = """
1.8 2.5 -3.5 -3.5 2.8 -0.4 -3.2 4.5 -3.9 3.8 1.9 -3.5 -1.6 -3.5 -4.5 -0.8 -0.7 4.2 -0.9 -1.3
89 109 111 138 190 60 153 167 169 167 163 114 113 144 173 89 116 140 228 194
8.1 5.5 13 12.3 5.2 9 10.4 5.2 11.3 4.9 5.7 11.6 8 10.5 10.5 9.2 8.6 5.9 5.4 6.2
"""
#: Charge, then the aromatic, the β-branched, proline and glycine: (raised, lowered, weight).
_GROUPS = [("KR", "DE", 0.8), ("FHWY", "", 0.6), ("ITV", "", 0.5), ("P", "", 0.35), ("G", "", 0.35)]


def descriptors(categories: Sequence[str]) -> Array:
    """A row of standardised properties for each amino acid; no columns for other categories.

    A few letters could be anything, such as DNA, so it takes six to be read as amino acids.
    """
    if len(categories) < 6 or not set(categories) <= set(_AMINO_ACIDS):
        return np.empty((len(categories), 0))
    groups = [[(a in up) - (a in down) for a in _AMINO_ACIDS] for up, down, _ in _GROUPS]
    table = np.vstack([np.array(_SCALES.split(), dtype=float).reshape(3, -1), groups]).T
    table = (table - table.mean(0)) / table.std(0) * [1, 1, 1, *(weight for *_, weight in _GROUPS)]
    return np.asarray(table[[_AMINO_ACIDS.index(letter) for letter in categories]])
