"""`nnconform build`: the user's own C files as a sanitized library."""

import argparse
import subprocess
from pathlib import Path

from nnconform.cli.arguments import Commands
from nnconform.core.errors import NOTHING_NEW, CannotRun, printable, some
from nnconform.files.store import check_writable
from nnconform.oracles.native.elf import borrowed_functions
from nnconform.oracles.native.oracle import DEFAULT_RELEASE, resolve
from nnconform.oracles.native.toolchain import HOST, TRACING, compiler, trace_defaults

_SANITIZERS = "undefined,float-cast-overflow"


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "build", help="compile C files with ASan, UBSan and tracing, against a release"
    )
    parser.add_argument("sources", type=Path, nargs="+", metavar="FILE.c")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="LIB.so")
    parser.add_argument(
        "-I", action="append", default=[], metavar="DIR", help="searched before the release's"
    )
    parser.add_argument("-D", action="append", default=[], metavar="NAME[=VALUE]")
    parser.add_argument(
        "--against", default=DEFAULT_RELEASE, metavar="O", help="the oracle that supplies headers and helpers"
    )
    parser.add_argument("--coverage", action="store_true", help="also count lines and branches with gcov")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    output: Path = arguments.output.absolute()
    if missing := [source for source in arguments.sources if not source.is_file()]:
        raise CannotRun(f"{missing[0]} is not a file")
    check_writable(output, lambda text: text.startswith("\x7fELF"))
    base = resolve(arguments.against, None, ())
    machine = base.binary.machine
    command: list[str | Path] = [
        *compiler(machine),
        *(
            "-g",
            "-O1",
            "-fno-omit-frame-pointer",
            "-shared",
            "-fPIC",
            "-Werror=implicit-function-declaration",
        ),
        f"-fsanitize={'address,' * (machine == HOST)}{_SANITIZERS}",
        TRACING,
        *["--coverage"] * arguments.coverage,
        *(f"-I{folder}" for folder in [*arguments.I, base.include]),
        *(f"-D{definition}" for definition in arguments.D),
        *(source.absolute() for source in arguments.sources),
        trace_defaults(machine),
        *("-o", output, base.library, "-Xlinker", "-rpath", "-Xlinker", Path(base.library).parent, "-lm"),
    ]
    if subprocess.run(command).returncode:
        raise CannotRun(f"the compiler could not build {arguments.output}; its messages are above")
    print(f"Built {arguments.output}; test it with --oracle={arguments.output}")
    if helpers := borrowed_functions(output, Path(base.library)):
        where = "sanitized as that library is" if base.binary.sanitizers else "and are not sanitized"
        print(printable(f"Note: these come from {base.name}, {where}: {some(helpers)}."))
        print("To check them too, add their C files to this command.")
    return NOTHING_NEW
