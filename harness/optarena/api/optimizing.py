"""`optimize`: the ask-and-tell loop, for a function that the program can call."""

from collections.abc import Callable
from typing import Any

import numpy as np

from optarena.api.optimizer import Optimizer, whole
from optarena.core.problem import Data
from optarena.core.space import Array
from optarena.errors import UsageError


def optimize(
    function: Callable[..., Any],
    bounds: Any,
    budget: int = 50,
    *,
    batch: int = 1,
    vectorized: bool = True,
    named: bool = False,
    **settings: Any,
) -> Optimizer:
    """Call `function` on exactly `budget` designs, and give the `Optimizer` that chose them.

    If the function raises an exception, or is interrupted, the exception's attribute `optimizer`
    holds the runs so far.

    Args:
        function: maps designs (n, d) to results (n,), with NaN for a run that failed. A category
            comes as its index.
        bounds, settings: the space, and the other arguments of `Optimizer`.
        batch: how many designs are chosen at a time.
        vectorized: False if `function` takes one (d,) design and returns one number.
        named: True if it takes one design as keywords, with each category as its name.
    """
    from optarena.api.runs import results

    budget, batch = whole("budget", budget, 1), whole("batch", batch, 1)
    optimizer = Optimizer(bounds, **settings)
    runs, adviser = optimizer.runs, None
    optimizer.budget = len(runs.done) + budget

    def call(x: Array) -> Any:
        if named:
            return [function(**row) for row in runs.decode(x).to_dict("records")]
        return function(x.copy()) if vectorized else [function(row) for row in x.copy()]

    try:
        while budget:
            size = min(batch, budget)
            # Nobody can edit the table meanwhile, so one method learns as the results come.
            if optimizer.is_ready and not (adviser and adviser.online):
                adviser = optimizer.start(size)
            if not len(x := optimizer.propose(size, adviser)):  # every design has been run
                x = runs.encode(optimizer.best()) if len(runs.done) else runs.x[-1:]
            if len(y := results(call(x))) != len(x):
                raise UsageError(
                    f"The function must give one result a design, but gave {len(y)} for {len(x)}."
                )
            optimizer.tell(runs.decode(x), y)
            if adviser and adviser.online:
                adviser.tell(Data(x[np.isfinite(y)], optimizer.sign * y[np.isfinite(y)]))
            budget -= len(x)
    except BaseException as error:
        vars(error)["optimizer"] = optimizer
        if len(runs.done):
            error.add_note("The runs so far are in this exception's attribute `optimizer`.")
        elif vectorized and not named:
            error.add_note("If the function takes one design at a time, pass vectorized=False.")
        raise
    return optimizer
