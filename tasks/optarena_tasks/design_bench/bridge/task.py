"""The task `design-bench[id=…]`."""

import re
import sys

import numpy as np

from optarena import Array, Data, Space
from optarena.errors import unknown_name
from optarena_tasks.data.folders import oracle_folder, publish, staging
from optarena_tasks.data.task import DataTask
from optarena_tasks.design_bench.bridge.client import Connection
from optarena_tasks.design_bench.options import BridgeOptions
from optarena_tasks.design_bench.rows import Rows, fingerprint

#: This process's servers, by what they serve. Starting one takes far longer than most trials.
_SERVERS: dict[str, Connection] = {}


class Bridge(DataTask):
    """An upstream task, without relabelling. Real variables are unbounded, as they are upstream.

    The task holds its data and upstream's saved oracle but no process, so it can be sent to a
    worker, which starts a server of its own before its trials.
    """

    Options = BridgeOptions
    options: BridgeOptions
    curve_points = 8

    def __init__(self, options: BridgeOptions) -> None:
        super().__init__(options)
        name = re.sub(r"[^\w-]", "_", f"{options.id[:100]}-{options.oracle_rows or 'all'}")
        saved = oracle_folder() / "design-bench" / f"{name}.zip"
        with staging(f"design-bench-{name}") as scratch:
            self.oracle = np.fromfile(saved, np.uint8) if saved.exists() else None
            print(f"Starting {options.id}; a missing oracle is fitted, once…", file=sys.stderr)
            connection = self._connect()
            task = connection.call("describe")
            if "oracle" in task and self.oracle is None:
                self.oracle = task["oracle"]
                task["oracle"].tofile(scratch / saved.name)
                publish(scratch / saved.name, saved)
        _SERVERS[self._key] = connection
        self.visible = Rows(task["x"], task["y"])
        self.reference = (task["reference"][0], task["reference"][1])
        width = self.visible.x.shape[1]
        if task["classes"]:
            self.space = Space.sequence(width, [str(token) for token in range(task["classes"])])
        else:
            self.space = Space.box([(-np.inf, np.inf)] * width)
        self.facts = {"oracle": f"design-bench's {task['oracle_name']}"}
        if self.oracle is not None:
            self.facts["oracle_id"] = fingerprint(self.oracle)
            self.facts["held_out_spearman"] = round(task["spearman"], 4)
        self.warm_up()  # an oracle that cannot run fails now, not in each trial

    def warm_up(self) -> None:
        self.evaluate(self.visible.x[:1])

    def starting_data(self, rng: np.random.Generator) -> Data:
        return self.visible.draw(self.options.rows or len(self.visible), rng)

    def predict(self, x: Array) -> Array:
        # Out of the table while in use, so that a failed or interrupted call is never resumed.
        connection = _SERVERS.pop(self._key, None) or self._connect()
        y = connection.call("predict", x=x)["y"].astype(float)
        _SERVERS[self._key] = connection
        return np.where(np.isfinite(y), y, self.reference[0])  # upstream's tables give −∞

    @property
    def _key(self) -> str:
        oracle = "" if self.oracle is None else self.oracle
        return fingerprint(self.options.id, str(self.options.oracle_rows), oracle)

    def _connect(self) -> Connection:
        connection, options = Connection(), self.options
        reply = connection.call(
            "make", id=options.id, oracle_rows=options.oracle_rows, oracle=self.oracle
        )
        if "known" in reply:
            raise unknown_name("design-bench task", options.id, reply["known"])
        return connection
