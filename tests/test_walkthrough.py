"""The manual's walkthrough, command by command."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

from support import COMMAND, need_release

DOCS = Path(__file__).parent.parent / "docs"


def test_the_commands_print_what_the_page_shows(tmp_path):
    need_release()
    shutil.copy(DOCS / "spectrogram.c", tmp_path)
    blocks = re.findall(r"```console\n(.*?)```", (DOCS / "walkthrough.md").read_text(), re.DOTALL)
    statuses = []
    for step in re.split(r"^\$ ", "".join(blocks), flags=re.MULTILINE)[1:]:
        command, *shown = step.splitlines()
        script = f'nnconform() {{ {shlex.join(COMMAND)} "$@"; }}\n{command}'
        done = subprocess.run(script, shell=True, cwd=tmp_path, capture_output=True, text=True)
        statuses.append(done.returncode)
        for line in shown:
            pattern = ".*".join(map(re.escape, line.split("...")))
            assert re.search(f"^{pattern}$", done.stdout, re.MULTILINE), done.stdout + done.stderr
    assert statuses == [0, 1, 0, 1, 0, 0, 0, 0, 0]
    page = (tmp_path / "before" / "index.html").read_text()
    assert re.search(r'class="worst">\s*<li>.*?<a href="#AudioSpectrogram/bins-rounded-up/wrong-shape"', page)
