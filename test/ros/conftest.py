import os

import pytest

from support.rosdep import write_site


@pytest.fixture(scope="session")
def ros():
    import rclpy

    rclpy.init(args=[])
    yield
    rclpy.shutdown()


@pytest.fixture
def rosdep_only(tmp_path_factory, monkeypatch):
    """The processes that the test starts lack the packages that only pip installs."""
    site = write_site(tmp_path_factory.mktemp("site"))
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)


@pytest.fixture
def graph(ros):
    from support.graph import Graph

    graph = Graph()
    yield graph
    graph.close()


@pytest.fixture
def tracker(graph):
    """Starts the tracker node with these parameters, and connects a camera to it."""
    from support.graph import Session

    def start(*arguments, **parameters):
        parameters.setdefault("stale_timeout", 60)
        return Session(graph, graph.run("tracker_node", *arguments, **parameters))

    return start
