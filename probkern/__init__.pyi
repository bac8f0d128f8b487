# What editors and type checkers see in place of the lazy imports.
from . import plot as plot
from .bounds.errors import ContradictionError as ContradictionError
from .bounds.errors import ImpossibleEvidenceError as ImpossibleEvidenceError
from .bounds.marginals import Marginals as Marginals
from .bounds.results import Interval as Interval
from .bounds.sequences import SequenceMarginals as SequenceMarginals
from .bounds.tables import Bounds as Bounds
from .bounds.witness import Witness as Witness
from .io.corpus import Corpus as Corpus
from .io.corpus import read_corpus as read_corpus
from .io.models import load as load
from .io.models import save as save
from .io.sheet import Sheet as Sheet
from .io.tables import read_table as read_table
from .kernels.base import PriorKernel as PriorKernel
from .kernels.cascades.degrees import DegreeKernel as DegreeKernel
from .kernels.cascades.kernel import CascadeKernel as CascadeKernel
from .kernels.deep import DeepKernel as DeepKernel
from .labelling.labeller import Labeller as Labeller
from .labelling.labels import Labels as Labels
from .labelling.report import Report as Report
from .labelling.tagging.tagger import Tagger as Tagger
from .labelling.tagging.tags import Tags as Tags
from .learners.gp_classifier import GPClassifier as GPClassifier
from .learners.gp_regressor import GPRegressor as GPRegressor
from .learners.svm import SVMClassifier as SVMClassifier
from .priors import Bernoulli as Bernoulli
from .priors import Beta as Beta
from .priors import Dirichlet as Dirichlet
from .priors import Gamma as Gamma
from .priors import Normal as Normal

__version__: str
