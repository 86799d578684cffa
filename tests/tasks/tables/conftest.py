import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def true_yield():
    """Highest, at 88, for 70 degrees, 8 hours and palladium. Pressure does nothing."""

    def function(rows):
        bonus = rows["catalyst"].map({"Pd": 8, "Ni": 0, "Cu": -5})
        return 80 - 0.015 * (rows["temperature"] - 70) ** 2 - (rows["hours"] - 8) ** 2 / 2 + bonus

    return function


@pytest.fixture
def lab(true_yield):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "temperature": rng.uniform(20, 100, 50).round(1),
            "hours": rng.integers(1, 13, 50),
            "catalyst": rng.choice(["Pd", "Ni", "Cu"], 50),
            "pressure": rng.uniform(900, 2500, 50).round(2),
        }
    )
    rows["yield"] = (true_yield(rows) + rng.normal(0, 2, 50)).round(2)
    return rows
