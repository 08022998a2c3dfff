"""Finds specs and generators, which register themselves when they are imported."""

import importlib
import pkgutil
from functools import cache
from types import ModuleType


@cache
def import_all(*packages: ModuleType) -> None:
    for package in packages:
        for module in pkgutil.iter_modules(package.__path__):
            importlib.import_module(f"{package.__name__}.{module.name}")
