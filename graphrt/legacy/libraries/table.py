"""Names that SciPy, matplotlib, scikit-learn, scikit-image, Pillow, PyYAML and h5py removed or changed."""

from __future__ import annotations

from graphrt._patching.names import Moved, Row, Unsupported

_HERE = "graphrt.legacy.libraries"


def _moved(old_parent: str, new_module: str, names: str) -> list[Moved]:
    """Each name is `name`, or `old=new`."""
    pairs = (name.partition("=") for name in names.split())
    return [Moved(f"{old_parent}.{old}", f"{new_module}:{new or old}") for old, _, new in pairs]


NAMES: list[Row] = [
    *_moved("scipy.misc", f"{_HERE}.images", "bytescale fromimage imread imresize imrotate imsave toimage"),
    *_moved("scipy.misc", "scipy.special", "comb factorial logsumexp"),
    *_moved("scipy.misc", f"{_HERE}.others", "derivative"),
    *_moved("scipy.ndimage", f"{_HERE}.images", "imread"),
    *_moved("scipy.integrate", "scipy.integrate", "cumtrapz=cumulative_trapezoid simps=simpson trapz=trapezoid"),
    *_moved("scipy.signal", "scipy.signal.windows", """
        barthann bartlett blackman blackmanharris bohman boxcar chebwin cosine exponential flattop gaussian
        general_gaussian hamming hann hanning=hann kaiser nuttall parzen triang tukey
    """),
    *_moved("scipy.linalg", "numpy", "kron tri tril triu"),
    *_moved("scipy.linalg", "scipy.linalg", "pinv2=pinv"),
    *_moved("scipy.stats", f"{_HERE}.others", "binom_test itemfreq mode"),
    *_moved("scipy.interpolate", f"{_HERE}.others", "interp2d"),
    *_moved("scipy", "numpy", """
        arccos=emath.arccos arcsin=emath.arcsin log=emath.log log10=emath.log10 log2=emath.log2 power=emath.power
        sqrt=emath.sqrt rand=random.rand randn=random.randn ifft=fft.ifft
    """),
    *_moved("matplotlib.cm", "matplotlib.pyplot", "get_cmap"),
    *_moved("matplotlib.pyplot", f"{_HERE}.plots", "colorbar gca grid hist hold register_cmap subplot"),
    *_moved("matplotlib.pyplot", f"{_HERE}.plots", "tick_params xticks yticks"),
    *_moved("matplotlib.cm", "matplotlib.cm", "spectral=nipy_spectral"),
    *_moved("matplotlib.cbook", "numpy", "iterable"),
    *_moved("matplotlib.cbook", f"{_HERE}.plots", "is_numlike is_string_like"),
    *_moved("matplotlib.cm", f"{_HERE}.plots", "register_cmap"),
    *_moved("matplotlib.mlab", f"{_HERE}.plots", "normpdf"),
    *_moved("matplotlib.style", f"{_HERE}.plots", "use"),
    *_moved("mpl_toolkits.mplot3d", f"{_HERE}.plots", "Axes3D"),
    *_moved("PIL.ImageOps", f"{_HERE}.images", "fit pad scale"),
    *_moved("PIL.Image", "PIL.Image", "ANTIALIAS=LANCZOS CUBIC=BICUBIC LINEAR=BILINEAR"),
    *_moved("cv2", f"{_HERE}.drawing", "arrowedLine circle line putText rectangle"),
    *_moved("imageio", f"{_HERE}.image_files", """
        get_writer imread imsave=imwrite imwrite mimsave=mimwrite mimwrite
    """),
    *_moved("skimage.color", f"{_HERE}.scikit_image", "gray2rgb grey2rgb=gray2rgb rgb2gray rgb2grey=rgb2gray"),
    *_moved("skimage.exposure", f"{_HERE}.scikit_image", "rescale_intensity"),
    *_moved("skimage.filters", f"{_HERE}.scikit_image", "gaussian"),
    *_moved("skimage.io", f"{_HERE}.scikit_image", "imsave"),
    *_moved("skimage.measure", f"{_HERE}.scikit_image", "label"),
    *_moved("skimage.transform", f"{_HERE}.scikit_image", "rescale resize rotate warp"),
    *_moved("skimage.util", "numpy", "pad"),
    *_moved("skimage.measure", "skimage.metrics", "compare_mse=mean_squared_error"),
    *_moved("skimage.measure", "skimage.metrics", "compare_psnr=peak_signal_noise_ratio"),
    *_moved("skimage.measure", f"{_HERE}.others", "compare_ssim"),
    *_moved("skimage.draw", f"{_HERE}.others", "circle"),
    *_moved("skimage.morphology", "skimage.segmentation", "watershed"),
    *_moved("sklearn.metrics", f"{_HERE}.others", "mean_squared_error"),
    *_moved("sklearn.metrics", "sklearn.metrics", "calinski_harabaz_score=calinski_harabasz_score"),
    *_moved("sklearn.preprocessing", f"{_HERE}.others", "Imputer"),
    Moved("sklearn.externals.joblib", "joblib"),
    Moved("sklearn.externals.six", "six"),
    Unsupported("sklearn.datasets.fetch_mldata", "mldata.org has closed; use sklearn.datasets.fetch_openml."),
    *_moved("gast", "gast", "Bytes=Constant Ellipsis=Constant NameConstant=Constant Num=Constant Str=Constant"),
    *_moved("yaml", f"{_HERE}.others", "load load_all"),
]

MEMBERS = [
    *_moved("matplotlib.axes.Axes", f"{_HERE}.plots", """
        collections hist=axes_hist lines patches set_color_cycle texts tick_params=axes_tick_params
    """),
    *_moved("matplotlib.axes.Axes", "matplotlib.axes", "set_axis_bgcolor=Axes.set_facecolor"),
    *_moved("matplotlib.axis.Tick", f"{_HERE}.plots", "label"),
    *_moved("matplotlib.legend.Legend", f"{_HERE}.plots", "legendHandles"),
    *_moved("mpl_toolkits.mplot3d.Axes3D", f"{_HERE}.plots", "w_xaxis w_yaxis w_zaxis"),
    *_moved("matplotlib.figure.Figure", f"{_HERE}.plots", "add_subplot gca=figure_gca"),
    # networkx 2.3, which graphrt installs, calls it to draw.
    Moved("matplotlib.figure._AxesStack.__call__", "matplotlib.figure:_AxesStack.current"),
    *_moved("matplotlib.backend_bases.FigureCanvasBase", f"{_HERE}.plots", "set_window_title tostring_rgb"),
    *_moved("PIL.Image.Image", f"{_HERE}.images", "resize"),
    *_moved("PIL.ImageDraw.ImageDraw", f"{_HERE}.others", "textsize"),
    *_moved("PIL.ImageFont.FreeTypeFont", f"{_HERE}.others", "getsize"),
    *_moved("PIL.ImageFont.ImageFont", f"{_HERE}.others", "getsize"),
    *_moved("scipy.sparse.spmatrix", f"{_HERE}.others", "A H"),
    *_moved("skimage.transform.AffineTransform", f"{_HERE}.scikit_image", "__init__=start_affine"),
    *_moved("sklearn.decomposition.PCA", f"{_HERE}.learning", "fit fit_transform"),
    *_moved("sklearn.decomposition.TruncatedSVD", f"{_HERE}.learning", "fit fit_transform"),
    *_moved("sklearn.feature_extraction.text.CountVectorizer", f"{_HERE}.others", "get_feature_names"),
    *_moved("sklearn.feature_extraction.DictVectorizer", f"{_HERE}.others", "get_feature_names"),
]

MODULES = [
    Moved("scipy.misc", f"{_HERE}.images"),
    Moved("scipy.misc.pilutil", f"{_HERE}.images"),
    Moved("h5py.highlevel", "h5py"),
    Moved("sklearn.cluster.k_means_", "sklearn.cluster"),
    Moved("sklearn.learning_curve", "sklearn.model_selection"),
    Moved("sklearn.cross_validation", f"{_HERE}.cross_validation"),
    Moved("sklearn.datasets.samples_generator", "sklearn.datasets"),
    Moved("sklearn.externals.joblib", "joblib"),
    Moved("sklearn.externals.six", "six"),
    Moved("sklearn.grid_search", "sklearn.model_selection"),
    Moved("sklearn.utils.linear_assignment_", f"{_HERE}.linear_assignment"),
]
