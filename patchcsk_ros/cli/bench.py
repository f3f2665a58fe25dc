"""`patchcsk bench`"""

from __future__ import annotations

import sys
from argparse import Namespace

from tqdm import tqdm

from patchcsk_ros.evaluation import contenders
from patchcsk_ros.evaluation.bench import Trial, run_trials
from patchcsk_ros.evaluation.otb import find_targets
from patchcsk_ros.evaluation.plots import save_plots
from patchcsk_ros.evaluation.report import full_report, summary_table

_NEEDS_CONTRIB = "needs opencv-contrib-python-headless in place of opencv-python-headless"


def run(options: Namespace) -> int:
    chosen = _choose(options)
    targets = [target for folder in options.folders for target in find_targets(folder)]
    if options.report:
        options.report.mkdir(parents=True, exist_ok=True)
    results: dict[str, list[Trial]] = {name: [] for name in chosen}
    for target in tqdm(targets, unit="target", disable=None):
        for name, trial in run_trials(chosen, target, targets).items():
            results[name].append(trial)
    print(f"Targets: {len(targets)}\n\n{summary_table(results)}")
    if options.report:
        report = options.report / "report.md"
        report.write_text(full_report(results, save_plots(results, options.report)), "utf-8")
        print(f"\nWrote {report}")
    return 0


def _choose(options: Namespace) -> dict[str, contenders.Start]:
    available = contenders.available(options.nanotrack)
    names = " ".join(options.trackers or []).replace(",", " ").lower().split()
    if not names:
        if "csrt" not in available:
            print(f"patchcsk: comparing with CSRT, KCF and MOSSE {_NEEDS_CONTRIB}", file=sys.stderr)
        return available
    for name in names:
        if name not in contenders.NAMES:
            raise ValueError(f"unknown tracker '{name}'; choose from {', '.join(contenders.NAMES)}")
        if name not in available:
            raise ValueError(
                f"{name} {'needs --nanotrack' if name == 'nanotrack' else _NEEDS_CONTRIB}"
            )
    return {name: available[name] for name in names}
