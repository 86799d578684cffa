import pytest

import optarena


@pytest.mark.parametrize("name", ["tfbind8", "superconductor"])
def test_a_task_on_real_data_keeps_the_contract(name, design_bench_data):
    optarena.check(name).assert_passed()


@pytest.mark.parametrize(
    ("name", "rows"), [("tfbind10", 200), ("chembl", 40), ("hopper", 4), ("ant", 3), ("dkitty", 3)]
)
def test_a_task_on_made_up_data_keeps_the_contract(name, rows, own, made_up, request):
    if name in made_up.STANDARD:
        request.getfixturevalue("robot_packages")
    made_up.generate(own, name, rows)
    optarena.check(name).assert_passed()
