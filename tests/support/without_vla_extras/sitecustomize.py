"""A process with this folder first on its path runs as after a plain `pip install .`, and starts sooner."""

import sys
from importlib.machinery import PathFinder


class FinderWithoutTransformers(PathFinder):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return None if name == "transformers" else super().find_spec(name, path, target)


sys.meta_path[sys.meta_path.index(PathFinder)] = FinderWithoutTransformers
