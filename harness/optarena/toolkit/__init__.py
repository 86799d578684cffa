"""Torch parts that methods share. Importing this package imports torch."""

from optarena.toolkit.encoding import Encoding, Group, Rows, Scaler
from optarena.toolkit.ensemble import Ensemble
from optarena.toolkit.gaussian_process import FitError, GaussianProcess
from optarena.toolkit.kernels import Kernel, Prior, Stationary
from optarena.toolkit.motifs import Motifs, motifs_help
from optarena.toolkit.neighbourhood import Neighbourhood
from optarena.toolkit.networks import MLP, torch_generator, uniform_parameter
from optarena.toolkit.search import Candidates, MutationSearch, mutate
from optarena.toolkit.surrogate_method import Surrogate, SurrogateMethod
from optarena.toolkit.training import Adam, cosine_rate, count_steps, minibatches, train
from optarena.toolkit.unit_cube import UnitCube, class_codes

__all__ = [
    "MLP",
    "Adam",
    "Candidates",
    "Encoding",
    "Ensemble",
    "FitError",
    "GaussianProcess",
    "Group",
    "Kernel",
    "Motifs",
    "MutationSearch",
    "Neighbourhood",
    "Prior",
    "Rows",
    "Scaler",
    "Stationary",
    "Surrogate",
    "SurrogateMethod",
    "UnitCube",
    "class_codes",
    "cosine_rate",
    "count_steps",
    "minibatches",
    "motifs_help",
    "mutate",
    "torch_generator",
    "train",
    "uniform_parameter",
]
