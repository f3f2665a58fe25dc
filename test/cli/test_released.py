"""What users stored with each release opens whole, and still serves."""

import csv
import shutil

import pytest
import yaml

from patchcsk_ros.io.bag import Bag
from patchcsk_ros.io.mot import read_rows
from patchcsk_ros.io.parameter_file import read_parameters
from patchcsk_ros.io.run_csv import read_run, run_in
from patchcsk_ros.io.run_mot import holds_our_rows
from patchcsk_ros.io.run_notes import holds_notes, read_notes
from patchcsk_ros.pipeline.feed import read_detection
from patchcsk_ros.pipeline.settings import Settings
from support.command import RECIPE, patchcsk


def stored(released, pattern):
    files = sorted(released.rglob(pattern))
    assert files
    return files


def test_every_stored_file_is_of_a_kind_that_is_tested_here(released):
    suffixes = {file.suffix for file in released.rglob("*") if file.is_file()}
    assert suffixes <= {".yaml", ".csv", ".versions", ".txt", ".db3"}


def test_parameter_files(released):
    for file in stored(released, "parameters.yaml"):
        values = read_parameters(file)
        assert values == yaml.safe_load(file.read_text())["/**"]["ros__parameters"]
        assert Settings().changed(values).lost_timeout == values["lost_timeout"]


def test_runs(capfd, released):
    for file in stored(released, "*.csv"):
        run = run_in(text := file.read_text(), file)
        written = list(csv.DictReader(text.splitlines()))
        assert sum(map(len, run.rows.values())) == len(written)
        for cells in written:
            row = run.rows[int(cells["frame"])][cells["id"]]
            names = "x", "y", "width", "height", "scale_x", "scale_y"
            assert [*(row.box or ()), *row.scale] == [float(cells[n]) for n in names if cells[n]]
        assert patchcsk(capfd, "compare", file, file).code == 0


def test_notes(released):
    for file in stored(released, "*.versions"):
        assert holds_notes(file)
        assert len(read_notes(file.with_suffix("")).versions) == file.read_text().count("==")


def test_mot_rows(capfd, released):
    for file in stored(released, "*_mot.txt"):
        run = file.with_name(file.name.replace("_mot.txt", ".csv"))
        assert holds_our_rows(file)
        assert len(read_rows(file)) == sum(map(len, read_run(run).values()))
        assert patchcsk(capfd, "compare", run, file, "--tolerance", 0.01).code == 0


def test_result_bags(released):
    for folder in stored(released, "*_bag"):
        about = yaml.safe_load((folder / "metadata.yaml").read_text())
        bag = Bag(folder)
        records = list(bag.records(bag.topics(*bag.types)))
        assert len(records) == about["rosbag2_bagfile_information"]["message_count"]
        run = read_run(folder.with_name(folder.name.replace("_bag", ".csv")))
        found = [read_detection(r.message).box for r in records if r.topic.endswith("/detection")]
        assert found == [pytest.approx(b, abs=1e-3) for each in run.values() for b in each.values()]


def test_a_stored_baseline_gates_todays_run_and_can_be_recorded_again(
    capfd, released, sequences, tmp_path
):
    for baseline in stored(released, "crossing.csv"):
        for file in baseline.parent.glob("crossing.csv*"):
            shutil.copyfile(file, tmp_path / file.name)
        run, config = tmp_path / baseline.name, baseline.with_name("parameters.yaml")
        track = "track", sequences / "otb/Crossing", "--config", config, "--out", run
        assert patchcsk(capfd, *track).code == 0
        # Another version of the tracker finds the same target, at a scale of its own.
        outcome = patchcsk(capfd, "compare", run, baseline, *RECIPE, "--scale-tolerance", "inf")
        assert outcome.code == 0, outcome.out
