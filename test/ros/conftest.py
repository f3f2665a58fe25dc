import pytest


@pytest.fixture(scope="session")
def ros():
    import rclpy

    rclpy.init(args=[])
    yield
    rclpy.shutdown()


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
