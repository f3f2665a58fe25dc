"""Accuracy on real video. These fail when the tracker gets worse."""

import pytest

from patchcsk_ros.evaluation import contenders
from patchcsk_ros.evaluation.bench import Summary, run_trials
from patchcsk_ros.evaluation.otb import find_targets


def trials(name, folder):
    available = contenders.available()
    if name not in available:
        pytest.skip(f"this OpenCV has no {name}")
    targets = find_targets(folder)
    return {t.name: run_trials({name: available[name]}, t, targets)[name] for t in targets}


def test_the_default_on_otb(sequences):
    results = trials("default", sequences / "otb")
    summary = Summary.of(list(results.values()))
    assert len(results) == 19
    assert summary.auc >= 0.68
    assert results["CarScale"].scores.auc >= 0.75
    assert summary.wrong_share <= 0.05
    assert summary.reports_hidden <= 0.10
    assert summary.finds_again >= 0.80


def test_the_default_on_drone_footage(sequences):
    assert trials("default", sequences / "uav123_10fps")["wakeboard7"].scores.auc >= 0.55


def test_the_paper_preset_on_the_papers_videos(sequences):
    mhyang = trials("paper", sequences / "otb/Mhyang")["Mhyang"].scores
    assert mhyang.within(10) >= 0.90
    assert mhyang.above(0.7) >= 0.88
    assert trials("paper", sequences / "otb/CarScale")["CarScale"].scores.auc >= 0.75


def test_plain_csk_cannot_follow_carscales_zoom(sequences):
    assert trials("csk", sequences / "otb/CarScale")["CarScale"].scores.auc == pytest.approx(
        0.44, abs=0.04
    )


def test_the_scorer_gives_mosse_its_known_score(sequences):
    summary = Summary.of(list(trials("mosse", sequences / "otb").values()))
    assert summary.auc == pytest.approx(0.30, abs=0.02)
