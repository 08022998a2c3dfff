"""Libraries and caches as users have them: each works, or gets one line."""

import json
import shutil
import subprocess
import zipfile

import pytest
from support import (
    COMMAND,
    HEADERS,
    INCLUDE,
    SPECTROGRAM,
    assert_one_line_error,
    compile_library,
    faulty,
    fuzz,
    ids,
    nnconform,
    results_in,
    spectrogram_source,
)

from nnconform.core.errors import CannotRun
from nnconform.oracles.native import cache
from nnconform.oracles.native.toolchain import HOST, REFERENCE

CASE = json.dumps(SPECTROGRAM)
NO_INDEX = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "", "PIP_CONFIG_FILE": "/dev/null"}


def check(oracle, *options, **settings):
    return nnconform("check", "-", f"--oracle={oracle}", *options, input=CASE, **settings)


def operators_in(results):
    return [run["op"] for run in results["operators"]]


def changed_headers(folder, header, old, new):
    include = shutil.copytree(INCLUDE, folder / "include")
    path = include / "nnacl" / header
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    return include


CHANGES = {
    "tensor-added": (
        "tensor_c.h",
        "  size_t shape_size_;",
        "  void *extra_;\n  size_t shape_size_;",
        "TensorC",
    ),
    "tensor-removed": ("tensor_c.h", "  bool shape_changed_;", "", "TensorC"),
    "base-added": ("op_base.h", "  int type_;", "  int type_;\n  long extra_;", "AudioSpectrogramParameter"),
    "own-added": (
        "infer/audio_spectrogram_infer.h",
        "  int stride_;",
        "  int extra_;\n  int stride_;",
        "stride_",
    ),
}


@pytest.mark.parametrize(("header", "old", "new", "named"), CHANGES.values(), ids=CHANGES)
def test_a_changed_struct_works_with_its_own_headers_and_is_named_without(tmp_path, header, old, new, named):
    include = changed_headers(tmp_path, header, old, new)
    library = faulty(tmp_path, include=include)
    assert check(library, f"--include={include}").returncode == 0
    assert_one_line_error(check(library, HEADERS), named, "--include")


def test_a_fault_that_depends_on_one_field_is_a_finding_and_no_mismatch(tmp_path):
    answer = "  return set_shape(outputs[0], dims, 4);"
    fault = f"  dims[0] += ((const DepthToSpaceParameter *)parameter)->mode_;\n{answer}"
    (tmp_path / "mode.c").write_text((REFERENCE / "depth_to_space.c").read_text().replace(answer, fault))
    _, results = fuzz(compile_library(tmp_path / "lib.so", tmp_path / "mode.c"), tmp_path / "report")
    assert "DepthToSpace/shape/wrong-shape" in ids(results)


def test_headers_under_nnacl_c_in_a_path_with_spaces(tmp_path):
    include = tmp_path / "my tree"
    for header in shutil.copytree(INCLUDE / "nnacl", include / "nnacl_c").rglob("*.h"):
        header.write_text(header.read_text().replace('"nnacl/', '"nnacl_c/'))
    environment = {"NNCONFORM_CACHE": str(tmp_path / "my cache")}
    assert check(faulty(tmp_path / "my build"), f"--include={include}", env=environment).returncode == 0
    assert_one_line_error(check("reference", f"--include={include / 'nnacl_c'}"), "did you mean")


def test_a_library_with_only_get_infer_func(tmp_path):
    source = spectrogram_source(tmp_path)
    registry = """
        int OtherInferShape(void) { return 0; }
        __attribute__((visibility("default"))) void *GetInferFunc(int type) {
          if (type == 16) return (void *)AudioSpectrogramInferShape;
          return type == 300 ? (void *)OtherInferShape : NULL;
        }"""
    source.write_text(source.read_text() + registry)
    _, results = fuzz(
        compile_library(tmp_path / "lib.so", source, "-fvisibility=hidden"), tmp_path / "report"
    )
    assert (operators_in(results), results["findings"]) == (["AudioSpectrogram"], [])
    assert list(results["oracles"][0]["untested"]) == ["operator type 300"]


def test_a_dependency_earns_no_credit_and_a_missing_one_is_named(tmp_path):
    helper = compile_library(tmp_path / "libhelper.so", REFERENCE / "tile.c")
    library = faulty(
        tmp_path, "", "-Wl,--no-as-needed", f"-L{tmp_path}", "-lhelper", f"-Wl,-rpath,{tmp_path}"
    )
    _, results = fuzz(library, tmp_path / "report", cases=10)
    assert operators_in(results) == ["AudioSpectrogram"]
    assert "Tile" in results["oracles"][0]["absent"]
    helper.unlink()
    assert_one_line_error(check(library, HEADERS), "libhelper.so", "LD_LIBRARY_PATH")


def test_a_library_that_prints(tmp_path):
    top = '__attribute__((constructor)) static void hello(void) { puts("hello"); fflush(stdout); }'
    library = faulty(tmp_path, 'puts("call"); fflush(stdout); fputs("call", stderr); getchar();', top=top)
    done, results = fuzz(library, tmp_path / "report")
    assert (done.returncode, results["cases"]) == (0, 1000)


def test_a_library_that_aborts_on_load(tmp_path):
    library = faulty(tmp_path, top="__attribute__((constructor)) static void die(void) { abort(); }")
    assert_one_line_error(check(library, HEADERS), "while loading", "Aborted")


def test_files_that_are_no_oracle(tmp_path):
    (tmp_path / "text.so").write_text("not a library")
    (tmp_path / "text.whl").write_text("not a wheel")
    (tmp_path / "empty.c").write_text("int nothing;")
    assert_one_line_error(check(tmp_path / "text.so", HEADERS), "not a Linux shared library")
    assert_one_line_error(check(tmp_path / "text.whl"), "not a whole wheel")
    empty = compile_library(tmp_path / "empty.so", tmp_path / "empty.c")
    assert_one_line_error(nnconform("fuzz", f"--oracle={empty}", HEADERS, cwd=tmp_path), "nothing to test")


def test_a_missing_compiler_is_named(tmp_path):
    assert_one_line_error(check("reference", env={"CC": "no-such-cc"}), "no-such-cc", "install")


def test_a_launcher_goes_before_the_runner(tmp_path):
    library = faulty(tmp_path, 'if (!getenv("LAUNCHED BY")) abort();')
    assert check(library, HEADERS).returncode == 1
    assert check(library, HEADERS, "--launcher=env 'LAUNCHED BY=me'").returncode == 0
    assert_one_line_error(check(library, HEADERS, "--launcher=no-such-emulator"), "no-such-emulator")


def make_wheel(folder, version, python="cp311", headers=True):
    tag = "manylinux1_x86_64" if HOST == "x86_64" else "manylinux2014_aarch64"
    path = folder / f"mindspore-{version}-{python}-{python}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.write(faulty(folder), "mindspore/lib/libnnacl.so")
        for header in INCLUDE.rglob("*.h") if headers else ():
            wheel.write(header, f"mindspore/include/cpu/{header.relative_to(INCLUDE)}")
        info = f"mindspore-{version}.dist-info"
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: mindspore\nVersion: {version}\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\n")
    return path


@pytest.fixture
def local_index(tmp_path):
    return NO_INDEX | {"PIP_FIND_LINKS": str(tmp_path), "NNCONFORM_CACHE": str(tmp_path / "cache")}


def test_a_release_is_fetched_once_by_runs_that_start_together(tmp_path, local_index):
    wheel = make_wheel(tmp_path, "9.9.9")
    (tmp_path / "case.json").write_text(CASE)
    command = [
        "env",
        *(f"{k}={v}" for k, v in local_index.items()),
        *COMMAND,
        "check",
        tmp_path / "case.json",
    ]
    runs = [
        subprocess.Popen([*command, "--oracle=mindspore==9.9.9"], stderr=subprocess.PIPE, text=True)
        for _ in "abc"
    ]
    said = "".join(run.communicate()[1] for run in runs)
    assert ([run.returncode for run in runs], said.count("Getting mindspore==9.9.9")) == ([0, 0, 0], 1)
    assert not list((tmp_path / "cache").rglob("*.whl"))
    assert check(wheel, env=local_index).returncode == 0


def test_a_release_for_another_python_and_without_headers(tmp_path, local_index):
    make_wheel(tmp_path, "9.9.9", python="cp39", headers=False)
    assert_one_line_error(check("mindspore==9.9.9", env=local_index), "no NNACL headers", "--include")
    assert check("mindspore==9.9.9", HEADERS, env=local_index).returncode == 0


def test_a_release_with_another_checksum_is_refused(tmp_path, local_index):
    make_wheel(tmp_path, "2.10.0")
    assert_one_line_error(check("mindspore==2.10.0", env=local_index), "SHA-256")


def test_without_the_release_the_default_run_tests_the_reference_and_is_no_pass(tmp_path, local_index):
    done = nnconform("run", "--op=Tile", "-n0", env=local_index, cwd=tmp_path)
    report = tmp_path / "nnconform-report"
    assert (done.returncode, "--oracle=reference works offline" in done.stdout) == (2, True), done.stdout
    assert [oracle["name"] for oracle in results_in(report)["oracles"]] == ["reference"]
    assert "was NOT tested" in done.stdout
    assert "was NOT tested" in (report / "index.html").read_text()
    assert_one_line_error(check("mindspore==2.10.0", env=local_index), "pip could not get")


def test_a_damaged_cache_is_rebuilt_and_an_unwritable_one_is_named(tmp_path):
    environment = {"NNCONFORM_CACHE": str(tmp_path / "cache")}
    assert check("reference", env=environment).returncode == 0
    for file in (tmp_path / "cache").glob("*/*"):
        if file.is_file() and file.name != "checksum":
            file.write_bytes(file.read_bytes()[:100])
    assert check("reference", env=environment).returncode == 0
    (tmp_path / "file").touch()
    assert_one_line_error(
        check("reference", env={"NNCONFORM_CACHE": f"{tmp_path}/file/cache"}), "NNCONFORM_CACHE"
    )


def test_an_interrupted_fill_leaves_no_entry(tmp_path, monkeypatch):
    monkeypatch.setenv("NNCONFORM_CACHE", str(tmp_path))

    def interrupted(folder):
        (folder / "half").touch()
        raise CannotRun("stopped")

    with pytest.raises(CannotRun):
        cache.cached("entry", interrupted)
    entry = cache.cached("entry", lambda folder: (folder / "whole").touch())
    assert sorted(path.name for path in entry.iterdir()) == ["checksum", "whole"]
