"""What a finding means against a baseline, and what became of an entry that no longer shows."""

from enum import StrEnum

from msgspec import Struct

from nnconform.core.case import Json


class Standing(StrEnum):
    NEW = "new"
    KNOWN = "known"
    SYMPTOM = "symptom"
    """This build's way of showing a known fault that has another id."""
    UNADOPTED = "unadopted"
    """The suite could not have reported it when the baseline was written, so it fails nothing yet."""


class Fate(StrEnum):
    FIXED = "fixed"
    SUPERSEDED = "superseded"
    """Its case is still wrong, under another id."""
    SKIPPED = "skipped"
    """Its case could not be run, or the baseline's own library got it right by chance."""
    WITHDRAWN = "withdrawn"
    """The suite no longer holds it to be a fault."""


class Verdict(Struct, frozen=True, gc=False):
    standing: Standing
    was: Json | None = None
    """For a new finding, the baseline's answer to the case, if that was right or wrong in another way."""
    was_right: bool = False
    symptom_of: str = ""


NEW, KNOWN, UNADOPTED = Verdict(Standing.NEW), Verdict(Standing.KNOWN), Verdict(Standing.UNADOPTED)


def changed_from(was: Json, *, was_right: bool = False) -> Verdict:
    return Verdict(Standing.NEW, was=was, was_right=was_right)


def symptom_of(finding_id: str) -> Verdict:
    return Verdict(Standing.SYMPTOM, symptom_of=finding_id)
