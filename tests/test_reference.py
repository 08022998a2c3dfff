"""The C reference against the release's headers, and the benchmarks that plant faults in it."""

import subprocess
from pathlib import Path

import pytest
from support import INCLUDE, need_release

from nnconform import domains
from nnconform.core.dtypes import float32
from nnconform.core.errors import CannotRun
from nnconform.oracles.native.layout import read_layout
from nnconform.oracles.native.toolchain import REFERENCE
from nnconform.oracles.shape.specs.shape_fusion import simple_fraction

BENCHMARKS = Path(__file__).parent.parent / "benchmarks"


@pytest.fixture
def mutation(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    import mutation

    return mutation


def test_the_reference_has_the_releases_structs_in_the_same_headers():
    ours = read_layout(INCLUDE, domains.struct_names()).structs
    assert "TileParameter" in ours
    assert ours == read_layout(need_release() / "include", ours).structs


def test_the_shape_functions_compile_against_the_releases_headers(mutation):
    sources = [REFERENCE / name for name in mutation.SHAPE_FUNCTIONS]
    subprocess.run(
        ["cc", "-fsyntax-only", "-Werror", f"-I{need_release() / 'include'}", *sources], check=True
    )


def test_a_rounded_coefficient_stands_for_the_fraction_it_came_from():
    for denominator in (2, 3, 41, 97, 1021):
        for numerator in range(1, denominator):
            assert simple_fraction(float32(-numerator / denominator)) == (-numerator, denominator)


def test_mutants_are_told_apart(mutation):
    verdicts = {
        "if (block < (1 - 1))": mutation.CAUGHT,
        "if (block <= 1)": mutation.ALLOWED,
        "(block * block) > 0": mutation.MISSED,
    }
    for text, verdict in verdicts.items():
        (mutant,) = [each for each in mutation.all_mutants() if text in each.text]
        assert mutation.run_mutant(mutant, 500, 0).name == verdict


def test_an_argument_for_a_mutant_that_is_gone_is_an_error(mutation, monkeypatch, tmp_path):
    assert mutation.read_equivalents()
    stale = tmp_path / "equivalents.toml"
    stale.write_text(mutation.EQUIVALENTS.read_text().replace("range.c:", "range.c:9"))
    monkeypatch.setattr(mutation, "EQUIVALENTS", stale)
    with pytest.raises(CannotRun, match="no longer exists"):
        mutation.read_equivalents()


def test_the_peer_benchmarks_faults_still_apply(mutation):
    import peer

    for fault in peer.UNDEFINED_BEHAVIOUR + peer.WRONG_ANSWERS + peer.DEEP:
        assert peer.planted(fault, fault.wrong) != (REFERENCE / fault.file).read_text()
