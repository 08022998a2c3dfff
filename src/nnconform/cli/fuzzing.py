"""`nnconform fuzz`: a campaign."""

import argparse
import re
import secrets
import time
from contextlib import closing
from pathlib import Path

from nnconform.cli.arguments import Commands, add_bisect_option, add_worker_options, positive, worker_count
from nnconform.core.errors import CannotRun
from nnconform.core.progress import Progress
from nnconform.core.results import Results
from nnconform.core.tiers import exit_status
from nnconform.domains import select
from nnconform.engine.campaign.coordinator import Coordinator
from nnconform.engine.campaign.pool import Pool
from nnconform.engine.campaign.schedule import Budget
from nnconform.engine.corpus_check import replayable
from nnconform.engine.options import Options
from nnconform.engine.plan import prepare, require_what_was_asked_for
from nnconform.engine.totals import RunTotals
from nnconform.files.corpus import read_corpus
from nnconform.files.store import DEFAULT_REPORT, claim_report_folder
from nnconform.pytest_options import add_run_options
from nnconform.reports.progress import CampaignProgress
from nnconform.reports.saving import save_report
from nnconform.reports.summary import summary

_DEFAULT_SECONDS = 60.0
_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600}
_LONGEST_COUNTED_SETUP = 4.0
_MOST_SHARDS = 100_000


def register(commands: Commands) -> None:
    parser = commands.add_parser("fuzz", help="search for findings, for a time or a number of cases")
    add_run_options(parser.add_argument)
    budget = parser.add_mutually_exclusive_group()
    budget.add_argument("--time", type=_duration, metavar="T", help="such as 90s, 10m or 1h30m (60s)")
    budget.add_argument("--cases", type=positive, metavar="N", help="cases for each operator and oracle")
    parser.add_argument("--corpus", type=Path, metavar="DIR", help="replayed first; new findings are added")
    parser.add_argument("--shard", type=_shard, default=(1, 1), metavar="I/N", help="run the Ith of N parts")
    add_worker_options(parser)
    add_bisect_option(parser)
    parser.set_defaults(run=run)


def _duration(text: str) -> float:
    part = r"([0-9]+(?:\.[0-9]+)?)([smh]|$)"
    seconds = sum(float(number) * _UNITS[unit] for number, unit in re.findall(part, text))
    if not re.fullmatch(f"(?:{part})+", text) or seconds <= 0:
        raise argparse.ArgumentTypeError(f"expected a time such as 90s, 10m or 1h30m, got {text!r}")
    return seconds


def _shard(text: str) -> tuple[int, int]:
    parts = re.fullmatch(r"([0-9]+)/([0-9]+)", text)
    if not parts or not 1 <= int(parts[1]) <= int(parts[2]) <= _MOST_SHARDS:
        raise argparse.ArgumentTypeError(
            f"expected I/N with I from 1 to N, and N up to {_MOST_SHARDS}, got {text!r}"
        )
    return int(parts[1]), int(parts[2])


def run(arguments: argparse.Namespace) -> int:
    report = arguments.report or DEFAULT_REPORT
    claim_report_folder(report)
    ops = select(arguments.op)
    stored = read_corpus(arguments.corpus) if arguments.corpus else []
    seed = secrets.randbelow(2**32) if arguments.seed is None else arguments.seed
    seconds = None if arguments.cases else arguments.time or _DEFAULT_SECONDS
    local = arguments.n if arguments.tx else worker_count("auto") if arguments.n is None else arguments.n or 1
    with (
        closing(Pool(local or 0, arguments.tx)) as pool,
        prepare(Options.from_arguments(arguments), ops) as plan,
    ):
        require_what_was_asked_for(plan, arguments.op)
        corpus = replayable(plan, stored, {op.name for op in ops})
        pool.brief(plan)
        # Starting up counts against the budget; a first download does not.
        counted = min(_LONGEST_COUNTED_SETUP, (seconds or 0) / 2)
        totals = RunTotals(
            plan, "fuzz", seed, max(arguments.started, time.monotonic() - counted), arguments.shard
        )
        budget = Budget(seed, seconds, arguments.cases, arguments.shard)
        with Progress("Fuzzing") as progress:
            watcher = CampaignProgress(progress, budget)
            complete = Coordinator(totals, pool, report, arguments.corpus, watcher).run(budget, corpus)
        plan.collect_coverage()
    results = totals.results(complete=complete)
    if not results.cases and not results.findings and seconds:
        raise CannotRun("the campaign ended before its first case; give it a longer --time")
    return conclude(results, report)


def conclude(results: Results, report: Path) -> int:
    """Writes the report, prints the summary and gives the exit status."""
    save_report(report, results)
    print(*summary(results, report), sep="\n")
    return exit_status(results)
