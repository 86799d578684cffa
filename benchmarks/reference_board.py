"""Makes the reference board: `python -m benchmarks.reference_board [METHOD...]`.

With methods, it refreshes their rows alone. A run that was stopped goes on where it was.
"""

import argparse

import optarena
from optarena.results import reference

CONTROLS = ["random", "best-known"]
OFFLINE = [
    *CONTROLS,
    *("ridge", "ensemble-search", "arcoo", "gradient-ascent", "cma-es", "bo-qei", "reinforce"),
    *("coms", "cbas", "mins", "ddea-se", "iom", "nemo", "ram", "bdi", "root"),
]
NOISY = [*CONTROLS, "robust-search", "airbo", "gp", "ugp", "skl", "erbf"]
#: (set, seeds, methods). BoTorch's methods and the outside optimizers would take many hours.
PARTS = [("measured", 5, OFFLINE), ("noisy", 4, NOISY), ("generated", 3, OFFLINE)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", metavar="METHOD")
    parser.add_argument("--out", default="results/reference", help="where the trials are kept")
    arguments = parser.parse_args()
    if unknown := set(arguments.methods) - {*OFFLINE, *NOISY}:
        parser.error(f"{unknown.pop()} is not on the board. Add it to a list in this file.")
    for tasks, seeds, methods in PARTS:
        if wanted := [each for each in methods if each in (arguments.methods or methods)]:
            results = optarena.run(
                wanted, tasks, seeds, arguments.out, device="cpu", controls=False
            )
            if results.unloaded:
                parser.exit(1, f"Could not load: {', '.join(results.unloaded)}\n")
            reference.update(results.records)


if __name__ == "__main__":
    main()
