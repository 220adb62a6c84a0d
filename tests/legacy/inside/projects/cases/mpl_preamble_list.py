# ruff: noqa
# A LaTeX preamble given as a list of lines.
import matplotlib
matplotlib.rcParams.update({"pgf.preamble": [r"\usepackage{a}", r"\usepackage{b}"]})
matplotlib.rcParams["text.latex.preamble"] = [r"\usepackage{amsmath}"]
print("ok")
