"""Other libraries as backends. An adapter translates conventions, and repairs nothing."""

from pairspec_conformance.targets.adapters.adapter import Adapter
from pairspec_conformance.targets.adapters.dtaidistance import Dtaidistance
from pairspec_conformance.targets.adapters.faiss import Faiss
from pairspec_conformance.targets.adapters.kfc_procedure import KfcProcedure
from pairspec_conformance.targets.adapters.numkong import NumKong
from pairspec_conformance.targets.adapters.numpy_product import NumPyProduct
from pairspec_conformance.targets.adapters.pandas import Pandas
from pairspec_conformance.targets.adapters.scipy import SciPy
from pairspec_conformance.targets.adapters.simsimd import SimSIMD
from pairspec_conformance.targets.adapters.sklearn import ScikitLearn
from pairspec_conformance.targets.adapters.sparse_dot_topn import SparseDotTopN
from pairspec_conformance.targets.adapters.torch import Torch

ADAPTERS: dict[str, type[Adapter]] = {
    "scipy-raw": SciPy,
    "sklearn": ScikitLearn,
    "pandas": Pandas,
    "torch": Torch,
    "faiss": Faiss,
    "simsimd": SimSIMD,
    "numkong": NumKong,
    "numpy-product": NumPyProduct,
    "sparse-dot-topn": SparseDotTopN,
    "dtaidistance": Dtaidistance,
    "kfc-procedure": KfcProcedure,
}
