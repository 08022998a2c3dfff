"""The integers with which a library's code compares its values, read with Capstone."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import msgspec
from elftools.elf.elffile import ELFFile

from nnconform.core.errors import CannotRun
from nnconform.oracles.native.cache import cached, digest

Constant = tuple[int, int]
"""The offset of its instruction in the library, and its value."""

_COMMON = 8
"""Up to here a constant is a rank, a count or an enum, which generators reach by themselves."""
_MOST_CODE, _PIECE = 16 << 20, 1 << 18
_NUMBER = r"(-?(?:0x[0-9a-f]+|\d+))"
_NOT_THE_STACK = r"(?!.*\b(?:r?sp|r[bi]p|x29)\b)"
# A check of a range starts by taking its lower end off. Arm moves a long constant to a register first.
_X86_64 = {
    "cmp": rf".*, {_NUMBER}$",
    "movabs": rf".*, {_NUMBER}$",
    "sub": rf"{_NOT_THE_STACK}.*, {_NUMBER}$",
    "lea": rf"{_NOT_THE_STACK}.* - {_NUMBER}\]$",
}
_AARCH64 = dict.fromkeys(("cmp", "ccmp", "sub", "mov", "movk"), rf"{_NOT_THE_STACK}[^#]*#{_NUMBER}")
_SHIFT = re.compile(r"lsl #(\d+)$")


@lru_cache(maxsize=8)
def compared_constants(library: str, sha256: str, machine: str) -> list[Constant]:
    """In the order of the code."""

    def fill(folder: Path) -> None:
        (folder / "constants.json").write_bytes(msgspec.json.encode(list(_constants(library, machine))))

    try:
        folder = cached(f"constants-{digest([sha256, Path(__file__).read_bytes()])}", fill)
    except CannotRun:  # The cache is read-only.
        return list(_constants(library, machine))
    return msgspec.json.decode((folder / "constants.json").read_bytes(), type=list[Constant])


def _constants(library: str, machine: str) -> Iterator[Constant]:
    patterns = _AARCH64 if machine == "aarch64" else _X86_64
    matchers = {mnemonic: re.compile(pattern).match for mnemonic, pattern in patterns.items()}
    moved: dict[str, int] = {}
    for offset, _, mnemonic, operands in _instructions(library, machine):
        if mnemonic in matchers and (number := matchers[mnemonic](operands)):
            shift = _SHIFT.search(operands)
            value = int(number[1], 0) << (int(shift[1]) if shift else 0)
            if mnemonic in ("mov", "movk"):
                register = operands.partition(",")[0]
                value = moved[register] = value | (moved.get(register, 0) if mnemonic == "movk" else 0)
            # A compiler may compare two neighbouring dims as one 64-bit number.
            halves = ((value + 2**31) % 2**32 - 2**31, value >> 32)
            yield from ((offset, half) for half in halves if _COMMON < abs(half) < 2**31)


def _instructions(library: str, machine: str) -> Iterator[tuple[int, int, str, str]]:
    import capstone  # Slow to import, and only needed when the constants are not cached.

    with Path(library).open("rb") as file:
        if not (section := ELFFile(file).get_section_by_name(".text")):
            return
        start, code = section["sh_addr"], section.data()[:_MOST_CODE]
    if machine == "aarch64":
        disassembler = capstone.Cs(capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM)
    else:
        disassembler = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)
    disassembler.skipdata = True
    for at in range(0, len(code), _PIECE):  # Capstone holds all the instructions of a piece at once.
        yield from disassembler.disasm_lite(code[at : at + _PIECE], start + at)
