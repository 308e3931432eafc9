"""Lists the packages, which setup.cfg cannot do: `conf/` installs as `musexp.conf`, where no search finds it."""

from setuptools import find_packages, setup

setup(packages=[*find_packages(include=["musexp", "musexp.*"]), "musexp.conf"])
