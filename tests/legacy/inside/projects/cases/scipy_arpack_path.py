# ruff: noqa
# Much graph-network code imports eigsh from here.
import scipy.sparse as sp
from scipy.sparse.linalg.eigen.arpack import eigsh
print("%.3f" % eigsh(sp.diags([1., 2., 3., 4.]), 1)[0][0])
