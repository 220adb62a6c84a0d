from setuptools import find_packages, setup

setup(
    packages=find_packages(include=["graphrt", "graphrt.*"]),
    package_data={"graphrt": ["py.typed", "legacy/seeds/measured.txt"]},
)
