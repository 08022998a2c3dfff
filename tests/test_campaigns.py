import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import execnet
import pytest
from msgspec.structs import replace
from support import (
    COMMAND,
    HEADERS,
    assert_one_line_error,
    compile_library,
    faulty,
    fuzz,
    ids,
    nnconform,
    results_in,
    spectrogram_source,
)

from nnconform.core.results import Finding
from nnconform.engine.verdict.folding import fold_echoes
from nnconform.oracles.native.toolchain import REFERENCE

FAULTS = "if (frames > 3) dims[1]--; if (channels == 6) abort();"
FRAMES = "AudioSpectrogram/frames/wrong-shape"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return faulty(tmp_path_factory.mktemp("library"), FAULTS)


def cases_by_id(results):
    return {finding["id"]: finding["case"] for finding in results["findings"]}


def test_the_same_seed_and_count_give_the_same_findings_on_any_number_of_workers(tmp_path, library):
    _, alone = fuzz(library, tmp_path / "one", "-n1", cases=4100)
    _, together = fuzz(library, tmp_path / "three", "-n3", cases=4100)
    assert FRAMES in ids(alone)
    assert cases_by_id(alone) == cases_by_id(together)
    assert alone["operators"] == together["operators"]
    assert alone["cases"] == 4100


def test_merged_shards_are_the_whole_run(tmp_path, library):
    _, whole = fuzz(library, tmp_path / "whole", cases=1100)
    for shard in (1, 2, 3):
        fuzz(library, tmp_path / str(shard), f"--shard={shard}/3", "-n1", cases=1100)
    done = nnconform("merge", *(tmp_path / shard for shard in "123"), f"--report={tmp_path / 'merged'}")
    merged = results_in(tmp_path / "merged")
    assert done.returncode == 1
    assert (ids(merged), merged["operators"]) == (ids(whole), whole["operators"])
    assert (tmp_path / "merged" / "index.html").exists()


def test_the_corpus_is_replayed_first(tmp_path, library):
    _, first = fuzz(library, tmp_path / "first", f"--corpus={tmp_path / 'corpus'}")
    _, second = fuzz(library, tmp_path / "second", f"--corpus={tmp_path / 'corpus'}", cases=1)
    assert ids(second) == ids(first) != set()


def test_an_operator_that_hangs_does_not_starve_the_others(tmp_path):
    source = spectrogram_source(tmp_path, "if (channels == 2) for (;;) {}")
    library = compile_library(tmp_path / "lib.so", source, REFERENCE / "depth_to_space.c")
    done, results = fuzz(library, tmp_path / "report", "--time=8s", "-n1", cases=None)
    cases = {run["op"]: run["cases"] for run in results["operators"]}
    assert "AudioSpectrogram/shape/hang" in ids(results)
    assert cases["DepthToSpace"] > 5 * cases["AudioSpectrogram"]
    assert "new: AudioSpectrogram/shape/hang" in done.stderr
    assert "\x1b" not in done.stderr


def descendants(pid):
    children = [
        int(each)
        for file in Path(f"/proc/{pid}/task").glob("*/children")
        for each in file.read_text().split()
    ]
    return children + [each for child in children for each in descendants(child)]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_campaign_keeps_its_findings_and_leaves_no_process(tmp_path, library, stop):
    options = [
        f"--oracle={library}",
        HEADERS,
        "--time=10m",
        "-n2",
        f"--report={tmp_path}/r",
        f"--corpus={tmp_path}/c",
    ]
    with subprocess.Popen(
        [*COMMAND, "fuzz", *options], stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True
    ) as run:
        assert any(line.startswith(f"new: {FRAMES}") for line in run.stderr)
        while True:
            try:
                family = descendants(run.pid)
                break
            except OSError:  # One of them ended while we looked.
                continue
        run.send_signal(stop)
        assert run.wait(30) == (-stop if stop == signal.SIGKILL else 1)
    results = results_in(tmp_path / "r")
    assert FRAMES in ids(results)
    assert not results["complete"]
    assert any(FRAMES in file.read_text() for file in (tmp_path / "c").iterdir())
    assert len(family) >= 3
    for _ in range(100):
        time.sleep(0.1 * any(map(is_running, family)))
    assert not any(map(is_running, family))


@pytest.fixture
def socket_worker(tmp_path):
    """An xdist socket server on loopback, with a folder and a cache of its own."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    home = tmp_path / "remote"
    home.mkdir()
    script = Path(execnet.__file__).parent / "script" / "socketserver.py"
    command = [
        "env",
        f"NNCONFORM_CACHE={home}/cache",
        sys.executable,
        "-u",
        "-P",
        script,
        f"127.0.0.1:{port}",
    ]
    with subprocess.Popen(command, cwd=home, stdout=subprocess.PIPE, text=True) as server:
        assert any("Accept loop" in line for line in server.stdout)
        yield f"socket=127.0.0.1:{port}"
        server.kill()


@pytest.mark.parametrize("command", [["fuzz", "--cases=1000"], ["run", "--op=AudioSpectrogram"]])
def test_a_socket_worker_needs_no_shared_disk(tmp_path, library, socket_worker, command):
    # /proc/self/cwd is another folder for the worker, so it cannot see the library under this path.
    oracle = f"--oracle=/proc/self/cwd/{library.name}"
    done = nnconform(
        *command, oracle, HEADERS, f"--tx={socket_worker}", f"--report={tmp_path}/r", cwd=library.parent
    )
    assert done.returncode == 1, done.stdout + done.stderr
    assert FRAMES in ids(results_in(tmp_path / "r"))
    assert [path.read_bytes() for path in tmp_path.glob("remote/cache/received-*/*.so")] == [
        library.read_bytes()
    ]


@pytest.mark.parametrize(
    ("option", "word"),
    [
        ("--time=soon", "10m"),
        ("--cases=0", "at least 1"),
        ("--shard=3/2", "I/N"),
        ("-nmany", "many"),
        ("--op=Tlie", "'Tile'"),
        ("--baseline=non", "'none'"),
        ("--oracle=refrence", "'reference'"),
        ("--tx=nowhere", "nowhere"),
    ],
)
def test_a_bad_option_gets_one_line(tmp_path, option, word):
    assert_one_line_error(nnconform("fuzz", "--oracle=reference", option, cwd=tmp_path), word)


def finding(rule, kind, *also_under):
    text = dict.fromkeys(("oracle", "op", "statement", "authority"), "")
    parts = {name: {} for name in ("case", "expected", "observed")}
    return Finding(id=f"{rule}/{kind}", rule=rule, kind=kind, also_under=list(also_under), **text, **parts)


def test_a_fault_that_needs_poison_counts_only_if_its_rule_has_no_wrong_answer():
    poisoned = [replace(finding(rule, "unstable"), poisoned=True) for rule in ("huge", "rank")]
    kept, _ = fold_echoes([*poisoned, finding("huge", "wrong-shape"), finding("rank", "crash")])
    assert {each.id for each in kept} == {"huge/wrong-shape", "rank/crash", "rank/unstable"}


def test_a_case_under_several_rules_counts_only_if_none_of_the_others_is_at_fault():
    causes = [finding("int64", "wrong-shape"), finding("empty", "rejects-valid")]
    echoes = [finding("axis", "accepts-invalid", "int64"), finding("rank-8", "rejects-valid", "empty")]
    own = [finding("axis", "wrong-shape", "empty"), finding("count", "crash", "rank-8")]
    assert {each.id for each in fold_echoes(echoes + own + causes)[0]} == {each.id for each in causes + own}
