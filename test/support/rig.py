"""A pipeline with a log that can be read, fed at 30 frames a second."""

from patchcsk_ros.pipeline import feed
from patchcsk_ros.pipeline.log import Log
from patchcsk_ros.pipeline.pipeline import Pipeline
from patchcsk_ros.pipeline.settings import Settings
from support.encodings import encode, message

EPOCH = 1_700_000_000 * 10**9
PERIOD = 33_333_333


def stamp(index):
    return EPOCH + index * PERIOD


class Rig(Pipeline):
    def __init__(self, is_replay=False, **settings):
        self.warnings = []
        self.frames = 0
        super().__init__(Settings(**settings), Log(lambda _: None, self.warnings.append), is_replay)

    def send(self, image, stamp_ns=None):
        """A BGR array, or the fields of an image message."""
        image = image if isinstance(image, dict) else encode(image)
        stamp_ns = stamp(self.frames) if stamp_ns is None else stamp_ns
        self.frames += 1
        return feed.feed_image(self, message(image, stamp_ns))

    def play(self, images):
        return [self.send(image) for image in images]
