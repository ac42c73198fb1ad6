"""`islands study`: do the runs that a TOML file crosses, and report which setting converges best."""

import argparse
import signal
import sys
from pathlib import Path
from typing import Any

from islands.cli import flags, output
from islands.errors import check_count, check_seed
from islands.record.result import plain
from islands.run.signals import Terminated
from islands.study import Study, terminal
from islands.study.grid import REFUSED
from islands.study.running import cores_for

RUNNING = ("out", "workers", "address", "progress")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", help="the study, as NAME.toml; without --out, its folder is runs/NAME")
    parser.add_argument("--seeds", type=flags.number, metavar="N", help="how many seeds, counting up from --seed or 1")
    parser.add_argument("--dry-run", action="store_true", help="count the runs and estimate their time; write nothing")
    parser.add_argument("--no-report", action="store_true", help="write the tables, but not report.html")
    flags.add_settings(parser, leave_out=REFUSED.keys() - {*RUNNING, "seed"})


def run(options: argparse.Namespace) -> int:
    settings = flags.settings_from(options)
    running: dict[str, Any] = {"out": Path("runs", Path(options.file).stem), "workers": -1}
    running |= {name: settings.pop(name) for name in RUNNING if name in settings}
    first = settings.pop("seed", None)
    study = Study.read(options.file, settings=settings, **({} if options.seeds is None else {"seeds": options.seeds}))
    if first is not None:
        study.seeds = list(range(start := check_seed("seed", first), start + len(study.seeds)))
    if options.dry_run:
        return _estimate(options, study, running)

    before = signal.signal(signal.SIGTERM, _terminate)
    try:
        results = study.run(**running)
    except (KeyboardInterrupt, Terminated):
        print("The finished runs are saved. The same command goes on from them.", file=sys.stderr)
        raise
    finally:
        signal.signal(signal.SIGTERM, before)
    report = None if options.no_report else results.report()
    done = f"{len(results.runs):,} runs, {results.new_runs:,} of them new, in {results.out}"
    text = "\n".join([terminal.summary(results), "", done, *([f"Report: {report}"] if report else [])])
    counts = {"runs": len(results.runs), "new_runs": results.new_runs, "failures": results.n_failures}
    said = {"findings": results.findings, "cautions": results.cautions, "summary": results.analysis.summary}
    said |= {"effects": results.analysis.effects}
    output.show(options, plain(counts | said | {"out": results.out, "report": report}), text)
    return output.FAILED if results.n_failures else 0


def _terminate(*_: object) -> None:
    raise Terminated(None)


def _estimate(options: argparse.Namespace, study: Study, running: dict[str, Any]) -> int:
    cores = cores_for(check_count("workers", running["workers"], -1), running.get("address"))
    estimate = study.estimate(running["out"])
    seconds = estimate.core_seconds / max(min(cores, estimate.new_runs), 1)
    unit, length = ("s", 1) if seconds < 120 else ("min", 60) if seconds < 7200 else ("h", 3600)
    crossed = f"problems: {len(study.cases)}, settings: {len(study.settings)}, seeds: {len(study.seeds)}"
    text = f"{estimate.runs:,} runs ({crossed}), {estimate.new_runs:,} of them new"
    if estimate.new_runs:
        text += f": about {max(seconds / length, 1):,.0f} {unit} on {cores} core{'s' * (cores > 1)}, after start-up"
    output.show(options, estimate._asdict() | {"seconds": seconds}, text)
    return 0
