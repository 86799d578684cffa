import shutil
import sys

import numpy as np
import pytest
from rdkit import Chem
from rdkit.Chem import rdMolDescriptors

import optarena
from optarena import UsageError
from optarena_tasks.design_bench import catalog


@pytest.fixture
def task(own, made_up):
    made_up.generate(own, "chembl", 120)
    return optarena.load_task("chembl")


def tokens(task, *words):
    return np.pad([task.vocabulary.index(word) for word in words], (0, 31 - len(words)))


def test_a_score_depends_on_the_molecule_alone(task):
    ethanol = [
        tokens(task, "[CLS]", *"CCO", "[SEP]"),
        tokens(task, "[CLS]", *"OCC", "[SEP]"),
        tokens(task, "N", *"C(O)C", "[SEP]", *"N(("),
    ]
    (score,) = set(task.evaluate(ethanol))
    assert score > task.reference[0]
    assert 0.3 < task.details()["held_out_spearman"] < task.details()["label_spearman"]


def test_an_invalid_molecule_quietly_scores_the_minimum(task, capfd):
    invalid = [["C", "(", "[SEP]"], [*"C1C", "[SEP]"], [*"O(C)(C)C", "[SEP]"], ["[SEP]"], ["C"]]
    capfd.readouterr()
    scores = task.evaluate([tokens(task, "[CLS]", *words) for words in invalid])
    assert set(scores) == {task.reference[0]}
    assert capfd.readouterr() == ("", "")


def test_the_real_vocabulary_gives_deepchems_fingerprint(own, made_up, shared_data):
    shutil.copyfile(shared_data / "design_bench_data/smiles_vocab.txt", own / catalog.VOCABULARY)
    x = np.zeros((8, 31), dtype=int)
    x[:, :12] = [12, 28, 15, 20, 15, 15, 15, 15, 15, 20, 19, 13]
    made_up.write_shards(own, catalog.CHEMBL, x, np.arange(8.0))
    task = optarena.load_task("chembl")
    assert task.smiles(x[0]) == "Clc1ccccc1O"
    # The call that DeepChem's CircularFingerprint makes.
    bits = rdMolDescriptors.GetMorganFingerprintAsBitVect(
        Chem.MolFromSmiles("Oc1ccccc1Cl"), 4, 2048
    )
    assert list(task.fingerprints(x)[0]) == list(bits)


@pytest.mark.parametrize(
    ("name", "module", "extra"), [("chembl", "rdkit", "chem"), ("ant", "mujoco", "mujoco")]
)
def test_a_missing_extra_gives_the_install_command(name, module, extra, monkeypatch):
    for loaded in [each for each in sys.modules if "design_bench.simulators" in each]:
        monkeypatch.delitem(sys.modules, loaded)
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(UsageError, match=rf'pip install "\.\[{extra}\]"'):
        optarena.load_task(name)
