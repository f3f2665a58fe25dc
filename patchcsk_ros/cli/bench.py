"""`patchcsk bench`"""

from __future__ import annotations

import importlib.util
import math
import sys
from argparse import Namespace
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path

from tqdm import tqdm

from patchcsk_ros.evaluation import mot_bench, mot_peers, peers, tables
from patchcsk_ros.evaluation.bench import Results, in_parallel, run_trials
from patchcsk_ros.evaluation.datasets import find_targets, named_in, truth_files_in
from patchcsk_ros.evaluation.passes import passes_over
from patchcsk_ros.evaluation.report import write_report
from patchcsk_ros.evaluation.significance import Record, load_records, records_of, save_records

_NEEDS_CONTRIB = "needs opencv-contrib-python-headless in place of opencv-python-headless"


def run(options: Namespace) -> int:
    for name in ("starts", "jobs", "rate", "score_divisor"):
        if (value := getattr(options, name)) is not None and not 0 < value < math.inf:
            raise ValueError(f"--{name.replace('_', '-')} must be above 0, not {value:g}")
    names = " ".join(options.trackers or []).replace(",", " ").lower().split()
    sequences = mot_bench.find_sequences(options.folders)
    singles = [f for f in options.folders if truth_files_in(f) or not mot_bench.find_sequences([f])]
    if singles:
        own = [name for name in names if name not in mot_peers.NAMES[1:] or not sequences]
        _bench_single_targets(options, singles, _choose(options, own))
    if sequences and singles and not importlib.util.find_spec("trackeval"):
        print("patchcsk: the MOTChallenge folders need trackeval; skipped", file=sys.stderr)
    elif sequences:
        own = [name for name in names if name in mot_peers.NAMES or not singles]
        _bench_sequences(options, sequences, own, is_first=not singles)
    return 0


def _bench_sequences(
    options: Namespace, sequences: Sequence[Path], names: Sequence[str], is_first: bool
) -> None:
    if not importlib.util.find_spec("trackeval"):
        raise ModuleNotFoundError(name="trackeval")
    available = list(mot_peers.available())
    for name in names:
        if name not in available:
            raise ValueError(
                f"'{name}' is not among those installed for MOTChallenge: {', '.join(available)}"
            )
    jobs = [
        mot_bench.Job(folder, name, is_slow, options.score_divisor)
        for folder in sequences
        for is_slow in (False, True)
        for name in names or available
    ]
    running = in_parallel(mot_bench.run, jobs, options.jobs)
    summary = mot_bench.summary(jobs, list(tqdm(running, total=len(jobs), disable=None)))
    print(summary if is_first else f"\n{summary}")
    if options.report:
        options.report.mkdir(parents=True, exist_ok=True)
        with (options.report / "report.md").open("w" if is_first else "a") as report:
            report.write(f"\n## Several targets\n\n{summary}\n")


def _bench_single_targets(options: Namespace, folders: Sequence[Path], names: list[str]) -> None:
    earlier = load_records(options.against) if options.against else {}
    if options.against and not earlier.keys() & names:
        raise ValueError(f"{options.against} has no run of {', '.join(names)}")
    targets = find_targets(folders, options.rate)
    held_out = [t.name for t in named_in(options.held_out, targets)] if options.held_out else []
    skipped = named_in(options.skip, targets) if options.skip else []
    if not (targets := [target for target in targets if target not in skipped]):
        raise ValueError(f"{options.skip} leaves no target")
    passes = [each for t in targets for each in passes_over(t, options.starts, options.reversed)]
    if options.report:
        options.report.mkdir(parents=True, exist_ok=True)

    with tqdm(total=len(passes), unit="pass", disable=None) as progress:
        trackers = partial(peers.chosen, names, options.nanotrack)
        results = run_trials(trackers, passes, options.jobs, progress.update, with_absence=True)
    records = records_of(results)
    summaries = _summaries(results, held_out, records, earlier)
    print(f"Targets: {len(targets)}, passes: {len(passes)}", *summaries.values(), sep="\n\n")
    if options.report:
        save_records(records, options.report)
        print(f"\nWrote {write_report(results, summaries, options.report, options.jobs)}")


def _summaries(
    results: Results,
    held_out: Collection[str],
    records: Mapping[str, Record],
    earlier: Mapping[str, Record],
) -> dict[str, str]:
    first, *others = records
    summaries = {"All targets": tables.overall(results)}
    if absence := tables.after_absence(results):
        summaries["After an absence"] = absence
    if len({trial.played.target.dataset for trial in results[first]}) > 1:
        summaries["By dataset"] = tables.by_dataset(results)
    if held_out:
        summaries["Held out"] = tables.by_part(results, held_out)
    comparisons = {f"{first} over {name}": (records[first], records[name]) for name in others}
    for name in filter(earlier.__contains__, records):
        comparisons[f"{name} over the earlier run"] = records[name], earlier[name]
    if comparisons:
        summaries["Differences, with their 95% intervals"] = tables.changes(comparisons)
    return summaries


def _choose(options: Namespace, names: list[str]) -> list[str]:
    available = peers.available(options.nanotrack)
    if not names:
        if "csrt" not in available:
            print(f"patchcsk: comparing with CSRT, KCF and MOSSE {_NEEDS_CONTRIB}", file=sys.stderr)
        return list(available)
    for name in names:
        if name not in peers.NAMES:
            raise ValueError(f"unknown tracker '{name}'; choose from {', '.join(peers.NAMES)}")
        if name not in available:
            raise ValueError(
                f"{name} {'needs --nanotrack' if name == 'nanotrack' else _NEEDS_CONTRIB}"
            )
    return names
