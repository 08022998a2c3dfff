"""Turns what the user wrote after --oracle into a library: an NNACL with its headers, or a Lite runtime."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct, field

from nnconform.core.errors import CannotRun, nearest, some
from nnconform.oracles.native import release
from nnconform.oracles.native.cache import file_sha256
from nnconform.oracles.native.elf import Binary, inspect
from nnconform.oracles.native.layout import Layout, read_layout
from nnconform.oracles.native.toolchain import HOST, REFERENCE, reference_library

DEFAULT_RELEASE = f"{release.NNACL.name}=={release.DEFAULT_VERSION}"
LITE_RELEASE = f"{release.LITE.name}=={release.LITE_VERSION}"
RELEASE_NAME = re.compile(
    r"(?P<package>mindspore(?:-lite)?)==(?P<version>\d[\w.+!]*)(?:@(?P<machine>aarch64|x86_64))?"
)
LITE_LIBRARY = "libmindspore-lite.so"


class Oracle(Struct):
    """A library under test, as plain data that can travel to a worker."""

    name: str
    library: str
    sha256: str
    binary: Binary
    include: str = ""
    """The folder with NNACL's headers. Without one, only whole models can be run."""
    layout: Layout = field(default_factory=lambda: Layout("", {}))
    root: str = ""
    """The folder of the Lite release that the library belongs to, or else the library's own."""
    launcher: tuple[str, ...] = ()
    counters: str = ""
    """The folder for gcov's counters, if the library writes any."""

    @property
    def is_verified(self) -> bool:
        """Whether it is a release that has its checksum, and no headers but its own."""
        has_own_headers = not self.include or Path(self.include).parent == Path(self.library).parent
        return self.sha256 in release.SHA256.values() and has_own_headers


class _Files(NamedTuple):
    library: Path
    headers: Path | None = None
    """Where its own headers should be."""


def takes_headers(name: str) -> bool:
    """Whether an oracle is a library's path, which brings no headers of its own."""
    is_named = name == "reference" or RELEASE_NAME.fullmatch(name) or name.endswith(".whl")
    return not is_named and not Path(name).expanduser().is_dir()


def resolve(
    name: str, include: Path | None, structs: Iterable[str], launcher: tuple[str, ...] = ()
) -> Oracle:
    library, own_headers = _locate(name)
    binary = inspect(library)
    oracle = Oracle(name, str(library), file_sha256(library), binary)
    oracle.launcher = () if name == "reference" else launcher
    if binary.is_lite:
        oracle.root = str(_release_root(library))
        # A Lite holds an NNACL, whose functions can be called too if the user has their headers.
        if not (include and takes_headers(name)):
            return oracle
    elif library.name.startswith(LITE_LIBRARY.removesuffix(".so")) and not include:
        raise CannotRun(f"{library} is no Lite runtime: it does not define mindspore::Model")
    if own_headers and not own_headers.is_dir() and include is None:
        raise CannotRun(f"{name} has no NNACL headers; pass the folder that holds its nnacl/ with --include")
    headers = (
        include or own_headers or (default_headers() if binary.has_shape_functions else REFERENCE / "include")
    )
    oracle.include, oracle.layout = str(headers.absolute()), read_layout(headers, structs)
    return oracle


def _locate(name: str) -> _Files:
    path = Path(name).expanduser().absolute()
    if name == "reference":
        return _Files(reference_library(), REFERENCE / "include")
    if named := RELEASE_NAME.fullmatch(name):
        package = release.PACKAGES[named["package"]]
        folder = release.release_folder(named["version"], named["machine"] or HOST, package)
        return _Files(folder / package.library, folder / "include")
    if name and path.is_dir():
        return _Files(_runtime_in(path))
    if not path.is_file():
        releases = (DEFAULT_RELEASE, LITE_RELEASE)
        usual = ("reference", *releases, *(f"{each}@aarch64" for each in releases))
        raise CannotRun(
            f"the oracle {name!r} is neither a file nor mindspore==VERSION. {nearest(name, usual)}"
        )
    if path.suffix == ".whl":
        folder = release.wheel_folder(path)
        return _Files(folder / release.package_of(path).library, folder / "include")
    return _Files(path)


def _runtime_in(folder: Path) -> Path:
    """In an unpacked release, the folder that it was unpacked into, its runtime/ or its lib/."""
    for place in ("runtime/lib", "lib", ".", "*/runtime/lib"):
        found = sorted(folder.glob(f"{place}/{LITE_LIBRARY}"))
        if len(found) > 1:
            names = [each.parents[2].name for each in found]
            raise CannotRun(f"{folder} holds several releases of Lite ({some(names)}); name one of them")
        if found:
            return found[0]
    raise CannotRun(
        f"the folder {folder} is no unpacked release of Lite: it has no runtime/lib/{LITE_LIBRARY}"
    )


def _release_root(library: Path) -> Path:
    return library.parents[2] if library.parent.match("runtime/lib") else library.parent


def default_headers() -> Path:
    try:
        return release.release_folder(release.DEFAULT_VERSION, HOST) / "include"
    except CannotRun as error:
        raise CannotRun(f"without --include, {DEFAULT_RELEASE}'s headers are needed, but {error}") from error
