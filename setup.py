from pathlib import Path
from xml.etree import ElementTree

import setuptools

NODES = ("simulator", "estimator", "learner", "babbler", "planner", "ilc", "recorder")
NODES += ("bridge", "tracker", "emulator")


class ColconSafe(setuptools.Distribution):
    """colcon evaluates the metadata's repr, which fails on a parsed `requires-python`."""

    def parse_config_files(self, *args, **kwargs):
        super().parse_config_files(*args, **kwargs)
        if self.python_requires is not None:
            self.python_requires = self.metadata.python_requires = str(self.python_requires)


def shared(*folders):
    files = [path for folder in folders for path in sorted(Path(folder).rglob("*.*"))]
    return [(f"share/supple/{path.parent}", [str(path)]) for path in files if path.suffix != ".pyc"]


setuptools.setup(
    name="supple",
    version=ElementTree.parse("package.xml").findtext("version"),
    packages=setuptools.find_packages("src"),
    package_dir={"": "src"},
    package_data={"": ["py.typed", "*.html", "*.js"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/supple"]),
        ("share/supple", ["package.xml"]),
        *shared("config", "launch", "urdf"),
    ],
    entry_points={
        "console_scripts": [
            "supple = supple.cli:main",
            *(f"supple_{node} = supple.ros.executables:main" for node in NODES),
        ]
    },
    distclass=ColconSafe,
)
