"""Torch parts that methods share. Importing this package imports torch."""

from optarena.toolkit.encoding import Encoding, Group, Rows, Scaler, class_codes
from optarena.toolkit.ensemble import Ensemble
from optarena.toolkit.motifs import Motifs
from optarena.toolkit.networks import MLP, torch_generator, uniform_parameter
from optarena.toolkit.surrogate_method import Surrogate, SurrogateMethod
from optarena.toolkit.training import Adam, cosine_rate, count_steps, minibatches, train

__all__ = [
    "MLP",
    "Adam",
    "Encoding",
    "Ensemble",
    "Group",
    "Motifs",
    "Rows",
    "Scaler",
    "Surrogate",
    "SurrogateMethod",
    "class_codes",
    "cosine_rate",
    "count_steps",
    "minibatches",
    "torch_generator",
    "train",
    "uniform_parameter",
]
