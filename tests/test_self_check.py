"""Headers that do not match their library, and structs that lack a field."""

import json

import pytest
from support import HEADERS, INCLUDE, assert_one_line_error, compile_library, fuzz, ids, nnconform
from test_libraries import changed_headers

from nnconform.oracles.native.toolchain import REFERENCE

TILE_FIELDS = (INCLUDE / "nnacl" / "tile_parameter.h").read_text().split("op_parameter_;")[1].split("}")[0]
OTHER_TILES = {
    "reversed": "int multiples_[8]; int dims_[8]; size_t dims_size_;",
    "reversed-and-grown": "int multiples_[8]; int in_shape_[8]; int dims_[8]; long n_; size_t dims_size_;",
    "grown-at-the-end": "size_t dims_size_; int dims_[8]; long n_; int multiples_[8];",
}


def changed_source(folder, name, old, new):
    source = (REFERENCE / name).read_text()
    assert old in source
    (folder / name).write_text(source.replace(old, new))
    return folder / name


@pytest.mark.parametrize("fields", OTHER_TILES.values(), ids=OTHER_TILES)
def test_fields_in_other_places_are_a_mismatch(tmp_path, fields):
    include = changed_headers(tmp_path, "tile_parameter.h", TILE_FIELDS, fields)
    library = compile_library(tmp_path / "lib.so", REFERENCE / "tile.c", include=include)
    done = nnconform("fuzz", f"--oracle={library}", HEADERS, "--cases=50", cwd=tmp_path)
    assert_one_line_error(done, "TileParameter", "--include")


def test_a_field_that_is_never_filled_is_a_finding_and_no_mismatch(tmp_path):
    source = changed_source(
        tmp_path, "tile.c", "  return set_shape", "  tile->multiples_[0] = 0;\n  return set_shape"
    )
    _, results = fuzz(compile_library(tmp_path / "lib.so", source), tmp_path / "report", cases=100)
    assert "Tile/kernel-multiples/wrong-value" in ids(results)


def test_a_missing_field_loses_only_the_cases_that_set_it(tmp_path):
    include = changed_headers(tmp_path, "depth_to_space_parameter.h", "mode_;", "other_;")
    answer = "  return set_shape(outputs[0], dims, 4);"
    source = changed_source(tmp_path, "depth_to_space.c", answer, f"  dims[0] += 1;\n{answer}")
    library = compile_library(tmp_path / "lib.so", source, include=include)
    done, results = fuzz(library, tmp_path / "report", f"--include={include}", cases=400)
    (run,) = results["operators"]
    assert "DepthToSpace/shape/wrong-shape" in ids(results)
    assert run["cases"] > 100 and run["unfit"] > 100
    assert "no field mode_" in results["notes"][0]
    assert f"DepthToSpace ({run['unfit']})" in done.stdout

    misspelt = json.dumps({"op": "DepthToSpace", "params": {"mood_": 0}, "inputs": [{"shape": [1]}]})
    done = nnconform("check", "-", f"--oracle={library}", f"--include={include}", input=misspelt)
    assert done.returncode == 2 and "mood_" in done.stderr


def test_a_missing_field_that_every_case_needs_leaves_the_operator_untested(tmp_path):
    include = changed_headers(tmp_path, "depth_to_space_parameter.h", "block_size_;", "block_;")
    source = changed_source(tmp_path, "depth_to_space.c", "block_size_", "block_")
    library = compile_library(tmp_path / "lib.so", source, REFERENCE / "range.c", include=include)
    _, results = fuzz(library, tmp_path / "report", f"--include={include}", cases=50)
    assert "block_size_" in results["oracles"][0]["untested"]["DepthToSpace"]
    assert [run["op"] for run in results["operators"]] == ["Range"]
