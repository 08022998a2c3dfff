"""Jinja, set up alike for pages and for C programs."""

from pathlib import Path
from typing import Any

import jinja2

from nnconform import __version__


def template_environment(*folders: Path, **options: Any) -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(folders),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        # Compiling the templates would take a third of a short run.
        bytecode_cache=jinja2.FileSystemBytecodeCache(pattern=f"nnconform-{__version__}-%s.cache"),
        **options,
    )
