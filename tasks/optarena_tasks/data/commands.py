"""`optarena data`: status, fetch, import and verify."""

import pkgutil
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

import optarena
from optarena import UsageError
from optarena.registry.plugins import Registry
from optarena_tasks.data import download
from optarena_tasks.data.dataset import Dataset
from optarena_tasks.data.folders import cache_folder, oracle_folder, own_folder
from optarena_tasks.data.importer import import_files
from optarena_tasks.data.inventory import Inventory, take_inventory
from optarena_tasks.data.task import DataTask

app = typer.Typer(help="Download, import and check the data of tasks.", no_args_is_help=True)
TaskNames = Annotated[list[str], typer.Argument(metavar="TASK...", help="Tasks, or sets of them.")]


@app.command()
def status(
    tasks: Annotated[
        list[str] | None, typer.Argument(metavar="[TASK]...", help="Tasks or sets; by default all.")
    ] = None,
) -> None:
    """Show which datasets and fitted oracles are on this machine."""
    datasets = _chosen(tasks) if tasks else _datasets()
    print(f"Cache: {cache_folder()}\nOPTARENA_DATA: {own_folder() or 'not set'}\n")
    for dataset in datasets.values():
        print(f"{dataset.name:19}{_state(take_inventory(dataset))}")
        for oracle in sorted(oracle_folder().glob(f"{dataset.name}-oracle-*.npz")):
            print(f"{'':19}oracle   {oracle}")


@app.command()
def fetch(tasks: TaskNames) -> None:
    """Download what tasks lack, replace what is damaged, and fit their oracles."""

    def fetch_one(label: str, dataset: Dataset) -> None:
        if take_inventory(dataset).wanted:
            download.fetch(dataset)
        optarena.load_task(label)
        print(f"{label} is ready.")

    _for_each(tasks, fetch_one)


@app.command("import")
def import_(
    source: Annotated[Path, typer.Argument(metavar="ZIP_OR_FOLDER", help="Or one file.")],
) -> None:
    """Copy datasets, fitted oracles and the robots' packages into the cache."""
    imported = import_files(source, list(_datasets().values()))
    print(f"Imported {len(imported)} file{'s' * (len(imported) > 1)} into {cache_folder()}")
    for name, dataset in _datasets().items():
        if any(f"data/{file}" in imported for file in dataset.files):
            print(f"{name:19}{_state(take_inventory(dataset))}")


@app.command()
def verify(tasks: TaskNames) -> None:
    """Check the files of tasks, and compare a fitted or simulated oracle with the labels."""

    def verify_one(label: str, dataset: Dataset) -> None:
        if (inventory := take_inventory(dataset)).wanted:
            raise download.incomplete(inventory)
        loaded = optarena.load_task(label)
        facts = loaded.verification() if isinstance(loaded, DataTask) else loaded.details()
        for name, value in {"task": label, "data": inventory.provenance, **facts}.items():
            print(f"{name:20}{value}")
        print()

    _for_each(tasks, verify_one)


def _for_each(tasks: list[str], action: Callable[[str, Dataset], None]) -> None:
    """One task's fault does not stop the others."""
    faults = []
    for label, dataset in _chosen(tasks).items():
        try:
            action(label, dataset)
        except UsageError as error:
            faults.append(str(error))
    if faults:
        raise UsageError("\n".join(faults))


def _chosen(tasks: list[str]) -> dict[str, Dataset]:
    """The datasets that these tasks and sets need, by the task's label."""
    registry, datasets = Registry.installed(), _datasets()
    specs = [spec for task in tasks for spec in registry.expand(task)]
    if chosen := {s.label: datasets[s.entry.name] for s in specs if s.entry.name in datasets}:
        return chosen
    raise UsageError(f"There is no data to download for {', '.join(tasks)}.")


def _datasets() -> dict[str, Dataset]:
    """The dataset of each installed task that has one."""
    given = {name: entry.dataset for name, entry in Registry.installed().tasks.items()}
    return {
        name: pkgutil.resolve_name(dataset) if isinstance(dataset, str) else dataset
        for name, dataset in given.items()
        if dataset
    }


def _state(inventory: Inventory) -> str:
    files, mend = inventory.dataset.files, f"optarena data fetch {inventory.dataset.name}"
    if inventory.damaged:
        return f"damaged  {download.incomplete(inventory)}"
    if not inventory.wanted:
        return f"ready    {inventory.whole[files[0]].parent} ({inventory.provenance})"
    if files[0] in inventory.whole or len(inventory.whole) > 1:  # not just a file that it shares
        return f"partial  {len(inventory.whole)} of {len(files)} files; run: {mend}"
    return f"absent   run: {mend}"
