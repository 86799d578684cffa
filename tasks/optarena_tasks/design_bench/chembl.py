"""The ChEMBL task."""

from typing import Any

import numpy as np

from optarena import Array, Space
from optarena.errors import require_extra
from optarena_tasks.data.inventory import Inventory
from optarena_tasks.design_bench import catalog
from optarena_tasks.design_bench.oracles.learned import Recipe, learned_oracle
from optarena_tasks.design_bench.rows import Rows
from optarena_tasks.design_bench.task import DatasetTask

RADIUS, BITS, STOP = 4, 2048, 13


class ChEMBL(DatasetTask):
    """The assay value MCHC of molecules that are written as SMILES tokens.

    The oracle is a forest on Morgan fingerprints. What is not a molecule scores the dataset's
    minimum, as it does upstream since April 2022.
    """

    dataset = catalog.CHEMBL
    curve_points = 64

    def __init__(self, options: Any = None) -> None:
        require_extra("chem", "rdkit")
        super().__init__(options)

    def prepare(self, rows: Rows, inventory: Inventory) -> None:
        self.vocabulary = inventory.whole[catalog.VOCABULARY].read_text().split()
        self.space = Space.sequence(rows.x.shape[1], self.vocabulary)
        summary = "random forest of 100 trees on the Morgan fingerprints of half the rows"
        recipe = Recipe("forest", summary, min(len(rows), 2000) // 2)
        featurized = Rows(self.fingerprints(rows.x), rows.y)
        self.oracle = learned_oracle(self.dataset.name, recipe, featurized)
        self.facts |= self.oracle.details()
        self.facts |= self.recorded_agreement()

    def smiles(self, tokens: Array) -> str:
        """The first token is the start mark, whatever it holds; the text ends at the first stop."""
        end = next(iter(np.flatnonzero(tokens == STOP)), len(tokens))
        return "".join(self.vocabulary[int(token)] for token in tokens[1:end])

    def fingerprints(self, x: Array) -> Array:
        """(n, BITS) of 0 and 1. Every molecule sets a bit, so all zeros marks an invalid one."""
        from rdkit import Chem, rdBase
        from rdkit.Chem import rdFingerprintGenerator

        morgan = rdFingerprintGenerator.GetMorganGenerator(radius=RADIUS, fpSize=BITS)
        bits = np.zeros((len(x), BITS), dtype=np.uint8)
        with rdBase.BlockLogs():
            for row, tokens in zip(bits, x, strict=True):
                if (molecule := Chem.MolFromSmiles(self.smiles(tokens))) is not None:
                    row[:] = morgan.GetFingerprintAsNumPy(molecule)
        return bits

    def predict(self, x: Array) -> Array:
        bits = self.fingerprints(x)
        valid = bits.any(axis=1)
        scores = np.full(len(x), self.reference[0])
        scores[valid] = self.oracle(bits[valid])
        return scores
