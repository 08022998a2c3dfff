"""Turns what the user wrote after --oracle into a library file and the layout of its structs."""

import re
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from nnconform.core.errors import CannotRun, nearest
from nnconform.oracles.native import release
from nnconform.oracles.native.cache import file_sha256
from nnconform.oracles.native.elf import Binary, inspect
from nnconform.oracles.native.layout import Layout, read_layout
from nnconform.oracles.native.toolchain import HOST, REFERENCE, reference_library

DEFAULT_RELEASE = f"mindspore=={release.DEFAULT_VERSION}"
RELEASE_NAME = re.compile(r"mindspore==(?P<version>\d[\w.+!]*)(?:@(?P<machine>aarch64|x86_64))?")


class Oracle(Struct):
    """A library under test, as plain data that can travel to a worker."""

    name: str
    library: str
    include: str
    sha256: str
    binary: Binary
    layout: Layout
    launcher: tuple[str, ...] = ()
    counters: str = ""
    """The folder for gcov's counters, if the library writes any."""

    @property
    def is_verified(self) -> bool:
        """Whether it is a release that has its checksum, and its own headers."""
        return (
            self.sha256 in release.SHA256.values() and Path(self.include).parent == Path(self.library).parent
        )


def takes_headers(name: str) -> bool:
    """Whether an oracle is a library's path, which brings no headers of its own."""
    is_named = name == "reference" or RELEASE_NAME.fullmatch(name) or name.endswith(".whl")
    return not is_named and not Path(name).expanduser().is_dir()


def resolve(
    name: str, include: Path | None, structs: Iterable[str], launcher: tuple[str, ...] = ()
) -> Oracle:
    headers: Path | None = None
    if name == "reference":
        library, headers, launcher = reference_library(), REFERENCE / "include", ()
    elif named := RELEASE_NAME.fullmatch(name):
        folder = release.release_folder(named["version"], named["machine"] or HOST)
        library, headers = folder / release.LIBRARY, folder / "include"
    elif not (path := Path(name).expanduser()).is_file():
        usual = ("reference", DEFAULT_RELEASE, f"{DEFAULT_RELEASE}@aarch64")
        raise CannotRun(
            f"the oracle {name!r} is neither a file nor mindspore==VERSION. {nearest(name, usual)}"
        )
    elif path.suffix == ".whl":
        folder = release.wheel_folder(path)
        library, headers = folder / release.LIBRARY, folder / "include"
    else:
        library = path.absolute()
    binary = inspect(library)
    if headers and not headers.is_dir() and include is None:
        raise CannotRun(f"{name} has no NNACL headers; pass the folder that holds its nnacl/ with --include")
    headers = (
        include or headers or (default_headers() if binary.has_shape_functions else REFERENCE / "include")
    )
    layout = read_layout(headers, structs)
    return Oracle(name, str(library), str(headers.absolute()), file_sha256(library), binary, layout, launcher)


def default_headers() -> Path:
    try:
        return release.release_folder(release.DEFAULT_VERSION, HOST) / "include"
    except CannotRun as error:
        raise CannotRun(f"without --include, {DEFAULT_RELEASE}'s headers are needed, but {error}") from error
