"""What a shared library's file says about it, without loading it."""

import os
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile
from elftools.elf.hash import ELFHashSection, GNUHashSection
from elftools.elf.sections import SymbolTableSection
from msgspec import Struct

from nnconform.core.errors import CannotRun

_MACHINES = {"EM_X86_64": "x86_64", "EM_AARCH64": "aarch64"}
_LITE_MODEL = "_ZN9mindspore5ModelC1Ev"


class Binary(Struct, frozen=True):
    machine: str
    sanitizers: tuple[str, ...]
    needed: tuple[str, ...]
    by_clang: bool
    has_shape_functions: bool
    gcov_files: tuple[str, ...]
    """Where a build with --coverage would write its counters."""
    has_debug_information: bool = False
    checks_casts: bool = False
    """Whether it has UBSan's float-cast-overflow, which gcc's -fsanitize=undefined leaves out."""
    is_traced: bool = False
    """Whether it was built with -fsanitize-coverage=trace-pc, so that it can guide a campaign."""
    is_lite: bool = False
    """Whether it defines mindspore::Model, which runs .ms files."""

    def can_report(self, check: str) -> bool:
        if check == "float-cast-overflow":
            return self.checks_casts
        is_asans = check.startswith(("heap-", "stack-", "global-", "dynamic-stack-", "unknown-crash"))
        return ("address" if is_asans else "undefined") in self.sanitizers


def inspect(library: Path) -> Binary:
    try:
        with library.open("rb") as file:
            elf = ELFFile(file)
            if elf["e_type"] != "ET_DYN":
                raise CannotRun(f"{library} is not a shared library; build it with -shared -fPIC")
            machine = _MACHINES.get(elf["e_machine"]) if elf.elfclass == 64 and elf.little_endian else None
            names, comment, constants = (_section(elf, name) for name in (".dynstr", ".comment", ".rodata"))
            has_lines = elf.get_section_by_name(".debug_line") is not None
            is_lite = _LITE_MODEL.encode() in names and _defines(elf, _LITE_MODEL)
    except ELFError:
        raise CannotRun(f"{library} is not a Linux shared library; pass a .so file or a wheel") from None
    except OSError as error:
        raise CannotRun(f"cannot read {library}: {error.strerror}") from error
    if machine is None:
        raise CannotRun(f"{library} is built for {elf.get_machine_arch()}; build it for x86-64 or aarch64")
    marks = {"address": b"__asan_", "undefined": b"__ubsan_handle_"}
    return Binary(
        machine,
        tuple(name for name, mark in marks.items() if mark in names),
        tuple(name.decode(errors="replace") for name in names.split(b"\0") if b".so" in name),
        b"clang" in comment,
        b"InferShape" in names or b"GetInferFunc" in names,
        tuple(sorted({os.fsdecode(text) for text in constants.split(b"\0") if text.endswith(b".gcda")})),
        has_lines,
        b"__ubsan_handle_float_cast_overflow" in names,
        b"__sanitizer_cov_trace_pc\0" in names,
        is_lite,
    )


def _section(elf: ELFFile, name: str) -> bytes:
    section = elf.get_section_by_name(name)
    return bytes(section.data()) if section else b""


def _defines(elf: ELFFile, name: str) -> bool:
    """By the hash table, since reading all the symbols of a runtime takes seconds."""
    table = elf.get_section_by_name(".gnu.hash") or elf.get_section_by_name(".hash")
    symbol = table.get_symbol(name) if isinstance(table, GNUHashSection | ELFHashSection) else None
    return symbol is not None and symbol["st_shndx"] != "SHN_UNDEF"


def borrowed_functions(library: Path, lender: Path) -> list[str]:
    """What one library leaves undefined and the other defines."""
    return sorted(_symbols(library, defined=False) & _symbols(lender, defined=True))


def _symbols(library: Path, *, defined: bool) -> set[str]:
    with library.open("rb") as file:
        table = ELFFile(file).get_section_by_name(".dynsym")
        symbols = table.iter_symbols() if isinstance(table, SymbolTableSection) else ()
        return {each.name for each in symbols if each.name and (each["st_shndx"] != "SHN_UNDEF") == defined}
