"""Where the fields of tensors and parameter structs lie, read from a library's own headers."""

import re
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from nnconform.core.errors import CannotRun
from nnconform.oracles.native.cache import cached, digest, folder_digest
from nnconform.oracles.native.toolchain import run_compiler

BASE = "op_parameter_."
TENSOR_FIELDS = ("data_type_", "format_", "data_", "shape_size_", "shape_")
_LINE_MARKER = re.compile(r'^# \d+ "(.*)"(.*)$', re.MULTILINE)
_TYPE_START = re.compile(r"typedef\b|(?:enum|struct|union)\b[^(;{]*[{;]")


class Field(Struct, frozen=True, array_like=True):
    offset: int
    code: str
    """The `struct` code of one element."""
    length: int = 0
    """The length of an array; 0 for a scalar, and -1 for a pointer."""
    path: str = ""
    """How C spells the field."""
    behind: tuple[int, int] | None = None
    """For a scalar in a struct that the parameter points to: the pointer's offset and that struct's size."""


class StructLayout(Struct):
    size: int
    fields: dict[str, Field]
    header: str
    """The header that declares it, as an #include names it."""
    functions: dict[str, int] = {}
    """The offsets of its pointers to functions."""


class Layout(Struct):
    prefix: str
    """nnacl or nnacl_c."""
    structs: dict[str, StructLayout]
    unreadable: dict[str, str] = {}
    """Why each of the other wanted structs has no layout."""


def read_layout(include: Path, structs: Iterable[str]) -> Layout:
    folders = [name for name in ("nnacl", "nnacl_c") if (include / name).is_dir()]
    # In Lite's source, nnacl/ holds the C++ kernels and nnacl_c/ the C.
    prefix = max(folders, key=lambda name: (include / name / "tensor_c.h").exists(), default=None)
    if prefix is None:
        hint = f"; did you mean --include={include.parent}?" if include.name in ("nnacl", "nnacl_c") else ""
        raise CannotRun(f"{include} is not a folder that holds nnacl/ or nnacl_c/{hint}")
    wanted = sorted({"TensorC", "OpParameter", *structs})
    key = digest([prefix, folder_digest(include / prefix, "*.h"), Path(__file__).read_bytes(), *wanted])

    def fill(folder: Path) -> None:
        (folder / "layout.json").write_bytes(msgspec.json.encode(_parse(include, prefix, wanted)))

    return msgspec.json.decode((cached(f"layout-{key}", fill) / "layout.json").read_bytes(), type=Layout)


def _parse(include: Path, prefix: str, wanted: list[str]) -> Layout:
    declared_in: dict[str, str] = {}
    for header in sorted((include / prefix).rglob("*.h"), key=lambda path: (len(path.parts), path)):
        for name in re.findall(r"\}\s*(\w+)\s*;", header.read_text(errors="replace")):
            declared_in.setdefault(name, header.relative_to(include).as_posix())
    layout = Layout(prefix, {})
    headers = {name: declared_in[name] for name in wanted if name in declared_in}
    layout.unreadable = {name: f"no header declares {name}" for name in wanted if name not in headers}
    try:
        layout.structs = _read_structs(include, headers)
    except CannotRun:
        # One header that does not compile costs only the operators that need it.
        for name, header_name in headers.items():
            try:
                layout.structs |= _read_structs(include, {name: header_name})
            except CannotRun as error:
                layout.unreadable[name] = str(error)
    for name in ("TensorC", "OpParameter"):
        if name in layout.unreadable:
            raise CannotRun(f"the headers in {include} cannot be used: {layout.unreadable[name]}")
    if missing := [name for name in TENSOR_FIELDS if name not in layout.structs["TensorC"].fields]:
        raise CannotRun(
            f"TensorC in {include} has no field {missing[0]}; pass NNACL's headers with --include"
        )
    return layout


def c_declarations(include: Path, headers: Iterable[str]) -> str:
    """The types of these headers, in the subset of C that cffi reads."""
    source = "".join(f'#include "{header}"\n' for header in dict.fromkeys(headers))
    text = run_compiler(["-E", "-x", "c", "-I", include, "-"], "to read the headers", source=source)
    return "\n".join(_type_declarations(text))


def _read_structs(include: Path, headers: dict[str, str]) -> dict[str, StructLayout]:
    import cffi  # Slow to import, and only needed when the layout is not cached.

    ffi = cffi.FFI()
    try:
        with warnings.catch_warnings(action="ignore"):
            ffi.cdef(c_declarations(include, headers.values()))
        return {
            name: StructLayout(ffi.sizeof(name), _named_fields(ffi, name), header, _functions(ffi, name))
            for name, header in headers.items()
        }
    except (cffi.CDefError, cffi.FFIError, cffi.VerificationMissing, TypeError, ValueError) as error:
        raise CannotRun(f"cffi cannot parse them: {' '.join(str(error).split())}") from error


def _type_declarations(preprocessed: str) -> Iterator[str]:
    """The top-level typedefs, structs and enums outside system headers, whose types cffi knows already."""
    pieces = _LINE_MARKER.split(preprocessed)
    sections = list(zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True))
    # A marker with flag 3 also surrounds a system macro, such as bool, in the middle of a user's file.
    user_files = {file for file, flags, _ in sections if "3" not in flags.split()}
    text = re.sub(r"^\s*#.*$", "", " ".join(t for file, _, t in sections if file in user_files), flags=re.M)
    depth = start = 0
    for match in re.finditer(r"""[{};]|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", text):
        depth += {"{": 1, "}": -1}.get(match[0], 0)
        if depth == 0 and match[0] in ";}":
            statement = text[start : match.end()].strip()
            is_type = _TYPE_START.match(statement)
            if match[0] == ";" or not is_type:
                start = match.end()
                if is_type:
                    yield statement


def _named_fields(ffi: Any, struct: str) -> dict[str, Field]:
    """Fields by the names that cases use: OpParameter's go without their prefix, except the common type_."""
    ctype = ffi.typeof(struct)
    found = (*_fields(ffi, ctype, 0, ""), *_fields_behind_pointers(ffi, ctype))
    fields = {field.path.replace("->", "."): field for field in found}
    if struct == "OpParameter" and "type_" in fields:
        return fields | {BASE + "type_": fields["type_"]}
    short = {name.removeprefix(BASE): field for name, field in fields.items() if name.startswith(BASE)}
    short.pop("type_", None)
    return short | {
        name: f for name, f in fields.items() if name.removeprefix(BASE) not in short or BASE not in name
    }


def _functions(ffi: Any, struct: str) -> dict[str, int]:
    return {
        name: member.offset for name, member in ffi.typeof(struct).fields if member.type.kind == "function"
    }


def _fields(ffi: Any, struct: Any, base: int, prefix: str) -> Iterator[Field]:
    for name, member in struct.fields:
        ctype, offset, path = member.type, base + member.offset, prefix + name
        if ctype.kind in ("struct", "union"):
            yield from _fields(ffi, ctype, offset, f"{path}.")
        elif ctype.kind in ("array", "pointer"):
            length = ctype.length if ctype.kind == "array" else -1
            if length and (code := "B" if ctype.item.kind == "void" else _code(ffi, ctype.item)):
                yield Field(offset, code, length, path)
        elif code := _code(ffi, ctype):
            yield Field(offset, code, 0, path)


def _fields_behind_pointers(ffi: Any, struct: Any) -> Iterator[Field]:
    for name, member in struct.fields:
        if member.type.kind == "pointer" and (target := member.type.item).kind == "struct" and target.fields:
            for field in _fields(ffi, target, 0, f"{name}->"):
                if not field.length:
                    yield msgspec.structs.replace(field, behind=(member.offset, ffi.sizeof(target)))


def _code(ffi: Any, ctype: Any) -> str:
    if ctype.kind == "enum":
        return "i"
    if ctype.kind != "primitive":
        return ""
    if code := {"float": "f", "double": "d", "_Bool": "?"}.get(ctype.cname):
        return code
    code = {1: "b", 2: "h", 4: "i", 8: "q"}.get(ffi.sizeof(ctype), "")
    return code if int(ffi.cast(ctype, -1)) < 0 else code.upper()
