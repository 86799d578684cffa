"""The `table` task: a user's experiments as an offline benchmark."""

import dataclasses
from typing import Any

import numpy as np

from optarena import Array, Categorical, Data, Ordinal, Space, UsageError
from optarena.core.messages import say
from optarena.core.quality import Quality
from optarena_tasks.data.lookup import Lookup
from optarena_tasks.data.task import DataTask
from optarena_tasks.tables.plugin import TableOptions
from optarena_tasks.tables.reading import Reading
from optarena_tasks.tables.table import Table

_MIN_VISIBLE = 5
_TREES, _ROWS_A_TREE = 100, 4096


class TableTask(DataTask):
    """Hides the best designs of a table, and scores by lookup or by a forest fitted to every row.

    Replicates are averaged to rank designs, and are hidden or shown together. Numbers are bounded
    by the visible rows, as they would be for `suggest` had only those been measured.
    """

    def __init__(self, options: TableOptions) -> None:
        super().__init__(options)
        reading = Reading(
            options.ignore,
            options.continuous,
            options.integer,
            options.categorical,
            options.sequence,
            decimal=options.decimal,
            sheet=options.sheet,
            log=options.log,
            linear=options.linear,
            free=options.free,
            keep_outliers=options.keep_outliers,
        )
        table = Table(options.path, options.target, reading)
        say(*table.describe())
        self.direction = "minimize" if options.minimize else "maximize"
        self.rows = Data(table.x, table.y)

        design_of = table.design_of
        first = np.unique(design_of, return_index=True)[1]
        designs = Data(table.x[first], np.bincount(design_of, table.y) / np.bincount(design_of))
        worth = self.sign * designs.y
        self.reference = (float(designs.y[worth.argmin()]), float(designs.y[worth.argmax()]))
        shown = (worth <= np.quantile(worth, 1 - options.hidden)) & (worth < worth.max())
        if shown.sum() < _MIN_VISIBLE or not np.ptp(worth[shown]):
            raise UsageError(
                f"Hiding the best designs leaves {shown.sum()}, too few or too alike to learn "
                "from. Lower `hidden`, or add rows."
            )
        self.visible = shown[design_of]
        self.space = _within(table.space, designs.x[shown])

        self.facts = {
            "rows": len(self.rows),
            "visible_rows": int(self.visible.sum()),
        }
        inside = (self.space.clip(designs.x) == designs.x).all(axis=1)
        self.oracle: Lookup | _Forest
        if self.space.stepped.all() and self.space.size == int(inside.sum()):
            self.oracle = Lookup(self.space, designs.x[inside], designs.y[inside])
            self.facts["oracle"] = "exact lookup"
            say("The table covers the space, so designs are scored by exact lookup.")
        else:
            self.oracle = _Forest(designs)
            quality = self.oracle.quality
            if quality.is_weak(len(designs)):
                raise UsageError(
                    f"The fitted oracle predicts {table.target!r} no better than guessing "
                    f"({quality}). Add rows, or the columns that the result depends on. "
                    "If it spans orders of magnitude, try its logarithm."
                )
            self.facts |= {
                "oracle": f"{_TREES} extremely randomized trees",
                "held_out_spearman": round(quality.spearman, 4),
                "held_out_r2": round(quality.r2, 4),
            }
            say(f"Designs are scored by a fitted oracle; {quality}.")

    def starting_data(self, rng: np.random.Generator) -> Data:
        return Data(self.rows.x[self.visible], self.rows.y[self.visible])

    def predict(self, x: Array) -> Array:
        return self.oracle(x)

    def contents(self) -> Any:
        # The oracle follows from the rows; its quality shows if a library changes how.
        return self.rows.x, self.rows.y, repr(self.space), self.facts


def _within(space: Space, x: Array) -> Space:
    """The same variables, with each number bounded by its range in `x`."""
    variables = (
        variable
        if isinstance(variable, Categorical | Ordinal)
        else dataclasses.replace(variable, lower=float(column.min()), upper=float(column.max()))
        for variable, column in zip(space.variables, x.T, strict=True)
    )
    return Space(variables, space.sums)


class _Forest:
    """Trees never predict beyond the table's results, so no method gains by leaving the data."""

    def __init__(self, designs: Data) -> None:
        from sklearn.ensemble import ExtraTreesRegressor  # slow to import

        self.lower, self.upper = designs.x.min(axis=0), designs.x.max(axis=0)
        self.mean, self.std = designs.y.mean(), designs.y.std()
        self.forest = ExtraTreesRegressor(
            _TREES,
            bootstrap=True,
            max_samples=min(len(designs), _ROWS_A_TREE),
            oob_score=True,
            random_state=0,
        ).fit(self._unit(designs.x), (designs.y - self.mean) / self.std)
        held_out = self.forest.oob_prediction_ * self.std + self.mean
        self.quality = Quality.measure(designs.y, held_out)

    def __call__(self, x: Array) -> Array:
        return np.asarray(self.forest.predict(self._unit(x)) * self.std + self.mean)

    def _unit(self, x: Array) -> Array:
        """scikit-learn's trees work in float32 and overlook differences under 1e-7."""
        span = np.where(self.upper > self.lower, self.upper - self.lower, 1)
        return np.asarray((x.clip(self.lower, self.upper) - self.lower) / span)
