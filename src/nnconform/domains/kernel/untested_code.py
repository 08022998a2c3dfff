"""Says which of a library's code the kernel domain runs, and which it cannot."""

import re
from pathlib import Path

from elftools.elf.elffile import ELFFile

from nnconform.oracles.kernel.encoding import Avx512, avx512_of, has_float16, registered
from nnconform.oracles.native.library import Library

_AVX512 = {
    Avx512.SWITCHED_ON: "run both with AVX-512 and without",
    Avx512.STAYS_OFF: "run without AVX-512, which this host or this build lacks",
}
_FAMILIES = {
    "int8": re.compile("(?<!U)Int8"),
    "gradient": re.compile("Grad(?!ient)"),
    "float16 convolution and matrix": re.compile("(Conv|Mat[mM]ul|Winograd).*Fp16"),
}
"""NNACL's functions that only Lite's C++ kernels call, by their names."""
_NO_ARITHMETIC = re.compile("^Reg|Infer|^Init|^Create")


def _dynamic_names(library: Library) -> list[str]:
    """From the table of strings, which is far quicker to read than the symbols."""
    with Path(library.oracle.library).open("rb") as file:
        section = ELFFile(file).get_section_by_name(".dynstr")
        return bytes(section.data()).decode(errors="replace").split("\0") if section else []


def _out_of_reach(library: Library) -> list[str]:
    names = [name for name in _dynamic_names(library) if not _NO_ARITHMETIC.search(name)]
    counts = {
        f"{family} functions": sum(bool(pattern.search(name)) for name in names)
        for family, pattern in _FAMILIES.items()
    }
    counts["operator types that have only a shape function"] = len(
        library.registry.keys() - registered(library)
    )
    return [f"{count} {what}" for what, count in counts.items() if count > 1]


def notes_on_avx512(library: Library, cases: str) -> list[str]:
    variants = _AVX512.get(avx512_of(library))
    return [f"On {library.oracle.name}, {cases} {variants}."] if variants else []


def notes_on_untested_code(library: Library) -> list[str]:
    name, notes = library.oracle.name, notes_on_avx512(library, "generated kernel cases")
    if has_float16(library):
        notes.append(f"{name} has float16 arithmetic, so its float16 kernels are judged like the others.")
    if missed := _out_of_reach(library):
        notes.append(
            f"No generic kernel of {name} runs these, so their values are untested: {', '.join(missed)}."
        )
    return notes
