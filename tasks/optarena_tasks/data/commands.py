"""`optarena data`: status, fetch, import and verify."""

import pkgutil
from pathlib import Path
from typing import Annotated

import typer

import optarena
from optarena.errors import unknown_name
from optarena.registry.plugins import Registry
from optarena_tasks.data import download
from optarena_tasks.data.dataset import Dataset
from optarena_tasks.data.folders import cache_folder, oracle_folder, own_folder
from optarena_tasks.data.importer import import_files
from optarena_tasks.data.inventory import Inventory, take_inventory
from optarena_tasks.data.task import DataTask

app = typer.Typer(help="Download, import and check the data of tasks.", no_args_is_help=True)
TaskName = Annotated[str, typer.Argument(metavar="TASK", help="A task that `status` lists.")]


@app.command()
def status() -> None:
    """Show which datasets and fitted oracles are on this machine."""
    print(f"Cache: {cache_folder()}\nOPTARENA_DATA: {own_folder() or 'not set'}\n")
    for name, dataset in _datasets().items():
        print(f"{name:16}{_state(take_inventory(dataset))}")
        for oracle in sorted(oracle_folder().glob(f"{name}-oracle-*.npz")):
            print(f"{'':16}oracle   {oracle}")


@app.command()
def fetch(task: TaskName) -> None:
    """Download what a task lacks, replace what is damaged, and fit its oracle."""
    if take_inventory(_dataset(task)).wanted:
        download.fetch(_dataset(task))
    optarena.load_task(task)
    print(f"{task} is ready.")


@app.command("import")
def import_(
    source: Annotated[Path, typer.Argument(metavar="ZIP_OR_FOLDER", help="Or one file.")],
) -> None:
    """Copy datasets, fitted oracles and the robots' packages into the cache."""
    imported = import_files(source, list(_datasets().values()))
    print(f"Imported {len(imported)} file{'s' * (len(imported) > 1)} into {cache_folder()}")
    for name, dataset in _datasets().items():
        if any(f"data/{file}" in imported for file in dataset.files):
            print(f"{name:16}{_state(take_inventory(dataset))}")


@app.command()
def verify(task: TaskName) -> None:
    """Check a task's files, then compare its oracle with a sample of the labels."""
    inventory = take_inventory(_dataset(task))
    if inventory.wanted:
        raise download.incomplete(inventory)
    loaded = optarena.load_task(task)
    facts = loaded.verification() if isinstance(loaded, DataTask) else loaded.details()
    for name, value in facts.items():
        print(f"{name:20}{value}")


def _dataset(task: str) -> Dataset:
    name, datasets = task.partition("[")[0], _datasets()
    if name not in datasets:
        raise unknown_name("dataset", name, datasets)
    return datasets[name]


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
