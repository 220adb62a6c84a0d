"""Writes data/answers.json. Needs SciPy 1.2, scikit-learn 0.20 and matplotlib 2.2. The test runs the same cases."""

from __future__ import division

import json
import os
import shutil
import tempfile

import h5py
import matplotlib
import numpy as np
import scipy
import scipy.linalg
import scipy.sparse
import scipy.stats
from sklearn import cluster, manifold, metrics, model_selection, preprocessing
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.utils import compute_class_weight

RECORD = os.path.join(os.path.dirname(os.path.abspath(__file__)), "data", "answers.json")
SQUARE = np.array([[2.0, 1.0], [1.0, 3.0]])
POINTS = np.random.RandomState(0).randn(12, 4)
CASES = []


def case(function):
    CASES.append(function)
    return function


@case
def hidden_modules():
    from scipy.sparse.linalg.dsolve.linsolve import spsolve
    from scipy.sparse.linalg.eigen.arpack import eigsh
    from scipy.sparse.linalg.isolve.iterative import cg
    from sklearn.metrics.classification import accuracy_score
    from sklearn.preprocessing.data import StandardScaler

    matrix = scipy.sparse.diags([1.0, 2.0, 3.0, 4.0]).tocsr()
    return (eigsh(matrix, 1)[0], spsolve(matrix, np.ones(4)), cg(matrix, np.ones(4))[0], accuracy_score([1], [1]),
            StandardScaler().fit_transform(SQUARE))


@case
def scipy_names_and_arguments():
    return (
        scipy.tanh(scipy.eye(2)), scipy.sparse.csr_matrix(SQUARE).A, scipy.stats.itemfreq([1, 1, 4]),
        scipy.linalg.solve(SQUARE, [1, 2], sym_pos=True), scipy.linalg.eigh(SQUARE, eigvals=(1, 1))[0],
        scipy.linalg.pinv2(SQUARE), scipy.linalg.triu(SQUARE),
    )


@case
def scikit_learn_arguments():
    means, embedding = cluster.KMeans(2, n_jobs=1, algorithm="full"), manifold.TSNE(2, 5, n_iter=300)
    return (
        means.n_init, embedding.learning_rate, embedding.perplexity, embedding.init == "random",
        compute_class_weight("balanced", np.array([0, 1]), [0, 0, 1]),
        metrics.f1_score([0, 1, 2], [0, 1, 1], None, 1, "micro"),
        [test for _, test in model_selection.KFold(2, True, 0).split(range(4))],
        preprocessing.OneHotEncoder(sparse=False).fit_transform([[0], [1]]),
        preprocessing.Imputer().fit_transform([[1], [np.nan], [2]]),
        CountVectorizer().fit(["bb aa"]).get_feature_names() == ["aa", "bb"],
    )


@case
def scipy_takes_loose_shapes():
    from scipy import interpolate, optimize, signal
    from scipy.spatial import distance

    cubic = interpolate.interp2d([0, 1, 3, 2], range(5), POINTS[:5], kind="cubic")
    return (
        distance.cosine(POINTS[:1], POINTS[1:2]), distance.euclidean(1.0, v=3.0), signal.get_window("hanning", 5),
        optimize.minimize(lambda x: (x ** 2).sum(), SQUARE).x.shape, scipy.stats.binom_test(3, 10),
        cubic([4, 0.5], [0.5, 0.2]), interpolate.interp2d([0, 1], [0, 2], SQUARE)(0.3, 0.5).shape,
    )


@case
def scikit_learn_takes_loose_values():
    from sklearn import datasets, linear_model

    matrix, labels = np.matrix(POINTS), POINTS[:, 0] > 0
    return (
        preprocessing.normalize(matrix)[0], preprocessing.MinMaxScaler([0, 2]).fit_transform(matrix)[0],
        metrics.pairwise.cosine_similarity(matrix)[0], compute_class_weight("balanced", [0, 1], [0, 0, 1]),
        datasets.make_moons(4, True, 0.1, 0)[0], preprocessing.LabelBinarizer(-1, 1).fit_transform([0, 1, 2]),
        linear_model.LogisticRegression(penalty="l1").fit(POINTS, labels).coef_.round(2),
        linear_model.LogisticRegression(penalty="l1", solver="saga").solver == "saga",
        linear_model.SGDClassifier("log").fit(POINTS, labels).predict_proba(POINTS).shape,
        linear_model.LinearRegression(normalize=True).fit(POINTS, labels).coef_,
    )


@case
def signs_of_components():
    from sklearn.decomposition import PCA, TruncatedSVD

    truncated = TruncatedSVD(3).fit(POINTS)
    return PCA(3).fit_transform(POINTS), PCA().fit(POINTS).transform(POINTS[:2]), truncated.components_


@case
def hdf5_files():
    folder = tempfile.mkdtemp()
    try:
        path = os.path.join(folder, "new.h5")
        with h5py.File(path) as file:
            file["text"], file["raw"] = u"word", np.bytes_("word")
        with h5py.File(path) as file:
            file.create_dataset("words", (1,), h5py.special_dtype(vlen=type(u"")))[0] = u"one"
            found = file["text"][()], file["text"].value, file["words"][:][0], file["raw"][()]
        with h5py.File(path, "r"), h5py.File(path) as file:
            return [isinstance(each, type(u"")) for each in found], len(file)
    finally:
        shutil.rmtree(folder)


@case
def plots():
    matplotlib.use("Agg", warn=False)
    import matplotlib.pyplot as plt

    with matplotlib.rc_context({"pgf.preamble": ["one", "two"], "text.latex.unicode": True}):
        preamble = "".join(matplotlib.rcParams["pgf.preamble"]).replace("\n", "")
    axes = plt.subplot(4 / 2, 1, 1)
    first, _ = axes.plot([1, 2], [[1, 2], [2, 4]])
    axes.lines.remove(first)
    axes.annotate(s="here", xy=(1, 1))
    axes.tick_params(labelbottom="off")
    plt.yscale("log", basey=2, nonposy="clip")
    plt.tight_layout(1.0)
    with tempfile.TemporaryFile() as file:
        plt.savefig(file, format="png", frameon=True, dpi=10)
    plt.close()
    return preamble == "onetwo", len(axes.get_lines()), axes.yaxis.get_transform().base


@case
def plots_take_loose_values():
    import matplotlib.pyplot as plt
    from matplotlib import cbook, patches

    axes = plt.gca()
    axes.set_color_cycle(["r"])
    axes.set_adjustable("box-forced")
    plt.register_cmap("of_the_test", plt.cm.gray)
    found = (
        plt.plot([1])[0].get_color() == "r", plt.bar(left=[1], height=[2])[0].get_x(),
        plt.imshow(SQUARE, origin="low", cmap="of_the_test").get_extent(),
        len(plt.scatter([1], [1], edgecolors="").get_edgecolors()), patches.Ellipse((0, 0), 1, 1, 30).angle,
        plt.xticks([1, 2, 3], ["a", "b"])[1][1].get_text() == "b", plt.gcf()._axstack() is axes,
        cbook.iterable([]), cbook.is_numlike(2), cbook.is_string_like(2),
    )
    plt.close()
    return found


def flat(value):
    return [each for part in value for each in flat(part)] if np.iterable(value) else [round(float(value), 8)]


if __name__ == "__main__":
    with open(RECORD, "w") as file:
        json.dump({function.__name__: flat(function()) for function in CASES}, file, sort_keys=True)
