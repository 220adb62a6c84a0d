from pathlib import Path

from setuptools import find_packages, setup

EXTRAS = {
    "gymnasium": ["gymnasium>=0.29"],
    "atari": ["ale-py>=0.10", "opencv-python-headless"],
    "box2d": ["box2d>=2.3.10", "pygame"],
    "litert": ["ai-edge-litert"],
    "ray": ["ray[data]>=2.40"],
    "mujoco": ["gymnasium>=1.0", "imageio", "mujoco>=3"],
    "render": ["imageio-ffmpeg", "pygame"],
}
EXTRAS["all"] = sorted({requirement for group in EXTRAS.values() for requirement in group})
# The peers that benchmarks/ compares with.
EXTRAS["benchmarks"] = ["albumentations", "onnxruntime", "openvino", "scikit-image", "tf2onnx"]
EXTRAS["dev"] = [
    "hypothesis",
    "import-linter",
    "joblib",
    "mypy",
    "nox",
    "pytest>=8",
    "pytest-xdist",
    "opencv-python-headless",
    "pandas",
    "pyyaml",
    "ruff",
    "scikit-image",
    "scikit-learn",
    "scipy",
]

setup(
    name="graphrt",
    version="0.1.0",
    description="A runtime for TensorFlow 1 graph-mode code on today's TensorFlow, gym and NumPy",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    python_requires=">=3.10",
    packages=find_packages(include=["graphrt", "graphrt.*"]),
    package_data={"graphrt": ["py.typed", "compat/seeds/measured.txt"]},
    install_requires=[
        "tensorflow>=2.16,<2.23",
        "tf-keras>=2.16,<2.23",
        "tf-slim>=1.1",
        "tensorflow-estimator>=2.15",
        "tensorboard",  # TF 1.15 brought it along, and old scripts import its projector.
        "gym>=0.23",
        # From 2.4, float(array) raises for an array of size one, which much TF1 code relies on.
        "numpy>=1.26,<2.4",
        "click>=8.1",
        "h5py",
        "matplotlib",
        "pillow>=9.1",
        "packaging",
        "psutil",
        "pyinstrument>=5,<6",
        "rich",
        "wrapt>=1.14",
    ],
    extras_require=EXTRAS,
    entry_points={
        "console_scripts": ["graphrt = graphrt.cli:main"],
        "pytest11": [
            "graphrt_guard = graphrt.guard.pytest_plugin",
            "graphrt_legacy = graphrt.compat.pytest_plugin",
        ],
    },
)
