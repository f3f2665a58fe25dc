from pathlib import Path

import pytest

from patchcsk_ros import Box, TrackerConfig
from patchcsk_ros.following.settings import FollowerSettings
from patchcsk_ros.io.parameter_file import read_parameters
from patchcsk_ros.pipeline.settings import Settings
from patchcsk_ros.sim.simulation import SimulatorSettings

ROOT = Path(__file__).parents[2]
WILDCARD = "/**:\n  ros__parameters:\n    "


@pytest.fixture
def load(tmp_path):
    def load(text, warn=None):
        path = tmp_path / "parameters.yaml"
        path.write_bytes(text.encode())
        return Settings().changed(read_parameters(path), warn)

    return load


def test_the_shipped_files_are_the_defaults_and_the_paper():
    defaults = read_parameters(ROOT / "config/tracker.yaml")
    assert set(defaults) == set(Settings.rules())
    assert Settings(**defaults) == Settings()
    assert TrackerConfig(**read_parameters(ROOT / "config/paper.yaml")) == TrackerConfig.paper()


def test_every_parameter_is_documented():
    page = (ROOT / "docs/interface.md").read_text()
    assert [name for name in Settings.rules() if f"`{name}`" not in page] == []
    page = (ROOT / "docs/servoing.md").read_text()
    names = [*FollowerSettings.rules(), *SimulatorSettings.rules()]
    assert [name for name in names if f"`{name}`" not in page] == []


@pytest.mark.parametrize(
    ("line", "name", "value"),
    [
        ("rho: 1", "rho", 1.0),
        ("rho: 25e-2", "rho", 0.25),
        ("U: 4.0", "U", 4),
        ("initial_roi: [10, 20, 30, 40]", "initial_roi", Box(10, 20, 30, 40)),
        ("initial_roi: [10.5, 20.0, 30.0, 40.0]", "initial_roi", Box(10.5, 20, 30, 40)),
        ('initial_roi: "10, 20,30,40"', "initial_roi", Box(10, 20, 30, 40)),
        ("target_class: 0", "target_class", "0"),
        ("rectified: False", "rectified", False),
    ],
)
def test_values_as_people_write_them(load, line, name, value):
    read = getattr(load(WILDCARD + line), name)
    assert (read, type(read)) == (value, type(value))


def test_a_windows_file_with_comments_reads_alike(load):
    assert load("\ufeff# ours\r\n/**:\r\n  ros__parameters:\r\n    U: 5  # wide\r\n\r\n").U == 5


@pytest.mark.parametrize("name", ["patchcsk_tracker", "/patchcsk_tracker", "/arm/patchcsk_tracker"])
def test_the_nodes_own_section_wins_and_others_are_left_alone(load, name):
    own = f"{name}:\n  ros__parameters:\n    U: 5\n    use_sim_time: true\n"
    settings = load(own + WILDCARD + "U: 2\n    V: 4\ncamera:\n  ros__parameters:\n    U: 9\n")
    assert (settings.U, settings.V) == (5, 4)


def sections_taken(tmp_path, sections, namespace):
    text = "".join(f"{name}: {{ros__parameters: {{'{name}': 1}}}}\n" for name in sections.split())
    (tmp_path / "p.yaml").write_text(text)
    return " ".join(read_parameters(tmp_path / "p.yaml", namespace=namespace))


@pytest.mark.parametrize(
    ("sections", "namespace", "taken"),
    [
        ("/** /front/** /rear/**", "front", "/** /front/**"),
        ("/** /front/** /rear/**", "/rear/", "/** /rear/**"),
        ("/** /front/** /rear/**", "/", "/**"),
        ("/a/** /ab/**", "ab", "/ab/**"),
        ("/a/* /a/b/* /*/patchcsk_tracker", "a/b", "/a/b/*"),
        ("/**/front/* /**/rear/*", "robot/front", "/**/front/*"),
        ("/a/patchcsk_tracker /b/patchcsk_tracker /a/**", "a", "/a/** /a/patchcsk_tracker"),
        ("patchcsk_tracker /camera/**", "", "patchcsk_tracker"),
        ("/**", "any", "/**"),
        ("/** /a/** /a/b/patchcsk_tracker /c/driver", None, "/** /a/** /a/b/patchcsk_tracker"),
    ],
)
def test_a_namespace_takes_the_sections_that_its_node_would(tmp_path, sections, namespace, taken):
    assert sections_taken(tmp_path, sections, namespace) == taken


@pytest.mark.parametrize(
    ("sections", "namespace", "cause"),
    [
        ("/** /front/** /rear/**", None, r"several trackers \(/front/\*\*, /rear/\*\*\)"),
        ("/a/patchcsk_tracker /b/*", None, "several trackers"),
        ("patchcsk_tracker /b/**", None, "several trackers"),
        ("/**/front/* /**/rear/*", None, "several trackers"),
        ("/** /front/** /rear/**", "frnt", r"namespace frnt; its sections: /\*\*, /front"),
        ("/front/**", "/", "no section for"),
    ],
)
def test_an_unclear_choice_of_sections_is_refused(tmp_path, sections, namespace, cause):
    with pytest.raises(ValueError, match=cause):
        sections_taken(tmp_path, sections, namespace)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (WILDCARD + "U: 0", "from 1 to 16"),
        (WILDCARD + "U: 1000", "from 1 to 16"),
        (WILDCARD + "rho: 1.5", "from 0 to 1"),
        (WILDCARD + "history_seconds: 1000", "from 0 to 60"),
        (WILDCARD + "u: 3", "unknown parameter 'u'; the nearest is 'U'"),
        (WILDCARD + "Rho: 0.5", "'Rho'; the nearest is 'rho'"),
        (WILDCARD + "lost_timout: 3", "the nearest is 'lost_timeout'"),
        (WILDCARD + "initial_roi: [1, 2, 3]", "x, y, width, height"),
        (WILDCARD + "initial_roi: [0.1, 0.1, 0.5, 0.5]", "pixels are expected"),
        (WILDCARD + "target_class: on", "quotes"),
        (WILDCARD + "method: paper\n    require_loss_detection: true", "may not steer a robot"),
        (WILDCARD + "U: [", "not valid YAML"),
        (WILDCARD + "U: 3\n  rho: 1", "above the value of .\\*\\*/rho"),
        ("U: 3", "has no ros__parameters"),
        ("patchcsk_traker:\n  ros__parameters:\n    U: 3", "has no ros__parameters under"),
    ],
)
def test_a_mistake_is_named(load, text, reason):
    with pytest.raises(ValueError, match=reason):
        load(text, warn=print)


def test_another_nodes_mode_is_not_the_followers_but_a_slip_for_ours_is_fatal():
    assert FollowerSettings().changed({"mode": "mapping"}, print).mode == "base"
    with pytest.raises(ValueError, match="one of base, pan_tilt"):
        FollowerSettings().changed({"mode": "pan-tilt"}, print)


FOREIGN = ["baud", "queue_size", "image_width", "target_range", "target_frame", "model", "enable"]


@pytest.mark.parametrize("name", [*FOREIGN, "target_speed", "timeout", "min_angular_speed"])
def test_another_nodes_parameter_is_reported_but_not_fatal(load, name):
    warnings = []
    assert load(f"{WILDCARD}U: 4\n    {name}: 9600", warnings.append).U == 4
    assert f"unknown parameter '{name}'" in warnings[0]
    assert FollowerSettings().changed({name: 0}, warnings.append) == FollowerSettings()
