"""The Superconductor task."""

from optarena import Array, Continuous, Space
from optarena_tasks.data.inventory import Inventory
from optarena_tasks.design_bench import catalog
from optarena_tasks.design_bench.oracles.learned import Recipe, learned_oracle
from optarena_tasks.design_bench.rows import Rows
from optarena_tasks.design_bench.task import DatasetTask

_ELEMENTS = (
    "H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se "
    "Br Kr Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb "
    "Dy Ho Er Tm Yb Lu Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Po At Rn"
)


class Superconductor(DatasetTask):
    """Critical temperature in kelvin from the amounts of 86 elements (Hamidieh, 2018).

    The oracle is Design-Bench's registered recipe, a forest on 1000 random rows. An amount cannot
    be negative and has no upper bound.
    """

    dataset = catalog.SUPERCONDUCTOR
    curve_points = 128

    def prepare(self, rows: Rows, inventory: Inventory) -> None:
        self.space = Space(Continuous(element, lower=0) for element in _ELEMENTS.split())
        recipe = Recipe("forest", "random forest of 100 trees on 1000 rows", 1000)
        self.oracle = learned_oracle(self.dataset.name, recipe, rows)
        self.facts |= self.oracle.details()

    def predict(self, x: Array) -> Array:
        return self.oracle(x)
