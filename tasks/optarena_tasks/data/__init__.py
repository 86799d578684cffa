"""Downloads, checksums, the cache and lookup oracles, for every family of tasks and for plugins."""

from optarena_tasks.data.dataset import Archive, Dataset, SingleFile
from optarena_tasks.data.download import obtain
from optarena_tasks.data.lookup import Lookup

__all__ = ["Archive", "Dataset", "Lookup", "SingleFile", "obtain"]
