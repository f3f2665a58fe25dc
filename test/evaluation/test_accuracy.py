"""Accuracy on real video. These fail when the tracker gets worse."""

from functools import partial

import pytest

from patchcsk_ros.evaluation import mot_bench, peers
from patchcsk_ros.evaluation.bench import in_parallel, run_trials
from patchcsk_ros.evaluation.datasets import find_targets
from patchcsk_ros.evaluation.mot_bench import Job
from patchcsk_ros.evaluation.passes import passes_over
from patchcsk_ros.evaluation.summary import Summary, by_target
from support.nudged import nudged


def passes(*folders, **copies):
    return [each for target in find_targets(folders) for each in passes_over(target, **copies)]


def trials(name, folder):
    if name not in peers.available():
        pytest.skip(f"this OpenCV has no {name}")
    return run_trials(partial(peers.chosen, [name]), passes(folder))[name]


def default_trials(played, runs):
    return [trial for run in run_trials(partial(nudged, runs), played).values() for trial in run]


def scores(name, folder):
    return trials(name, folder)[0].scores


# Short ones from each dataset, none of them held out.
QUICK = [
    *("drone/S0310", "drone/S0601", "drone/truck2", "otb/Jumping", "otb/Skiing", "otb/Toy"),
    *("street/elecbike3_visible", "street/pedestrian1", "street/pedestrian2"),
    *("thermal/elecbike3_infrared", "thermal/horse", "vot/bag", "vot/bicycle"),
]


def test_f_and_wrong_on_a_quick_part_of_the_video(videos):
    played = passes(*(videos / name for name in QUICK), starts=2, also_reversed=True)
    measures = Summary.of(default_trials(played, 1)).measures
    print(measures, measures.f)
    assert measures.f >= 0.63
    assert measures.wrong <= 0.03


def test_the_default_on_otb(sequences):
    results = default_trials(passes(sequences / "otb"), 4)
    summary, each = Summary.of(results), by_target(results)
    print(summary)
    assert len(each) == 19
    assert summary.measures.auc >= 0.68
    assert each["otb", "CarScale"].auc >= 0.75
    assert summary.measures.wrong <= 0.05
    assert summary.reports_hidden <= 0.10
    assert summary.finds_again >= 0.80


def test_the_default_on_drone_footage(sequences):
    assert Summary.of(default_trials(passes(sequences / "uav123_10fps"), 8)).measures.auc >= 0.55


def test_the_paper_preset_on_the_papers_videos(sequences):
    mhyang = scores("paper", sequences / "otb/Mhyang")
    assert mhyang.within(10) >= 0.90
    assert mhyang.above(0.7) >= 0.88
    assert scores("paper", sequences / "otb/CarScale").auc >= 0.75


def test_plain_csk_cannot_follow_carscales_zoom(sequences):
    assert scores("csk", sequences / "otb/CarScale").auc == pytest.approx(0.44, abs=0.04)


def test_the_scorer_gives_mosse_its_known_score(sequences):
    summary = Summary.of(trials("mosse", sequences / "otb"))
    assert summary.measures.auc == pytest.approx(0.30, abs=0.02)


def test_hota_on_two_mot_sequences(crowds):
    pytest.importorskip("trackeval")
    needed = {"ADL-Rundle-6": (0.45, 0.41), "TUD-Campus": (0.40, 0.30)}
    jobs = [Job(crowds / name, "default", slow, 60) for name in needed for slow in (False, True)]
    for job, outcome in zip(jobs, in_parallel(mot_bench.run, jobs, None), strict=True):
        print(job, outcome)
        assert outcome.hota >= needed[job.folder.name][job.is_slow]
