"""A bag, a video or a folder of images, as the commands name it."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from patchcsk_ros.io.bag_folder import is_bag
from patchcsk_ros.io.footage import Footage, read_folder
from patchcsk_ros.pipeline.images.layouts import Image
from patchcsk_ros.pipeline.images.limits import FrameError

if TYPE_CHECKING:
    from patchcsk_ros.io.bag import Bag


class Recording:
    def __init__(self, path: Path, topic: str | None, series: str | None) -> None:
        self.path, self._series = path, series
        self.bag: Bag | None = None
        if not path.exists():
            raise ValueError(f"{path} does not exist")
        if series and (is_bag(path) or path.is_file()):
            raise ValueError(f"{path} is not a folder of images, so it has no series")
        if is_bag(path):
            # Their libraries are not on apt, and videos and folders should work without them.
            from patchcsk_ros.io import bag, bag_topics

            self.bag = bag.Bag(path)
            self.topic = bag_topics.image_topic(self.bag, topic)
        elif topic:
            raise has_no_topics(path)

    def __enter__(self) -> Recording:
        return self

    def __exit__(self, *_: object) -> None:
        if self.bag:
            self.bag.close()

    def footage(self, start: int = 0) -> Footage:
        if self.bag:
            from patchcsk_ros.io.bag_replay import bag_footage

            return bag_footage(self.bag, self.topic, start)
        if self.path.is_dir():
            return read_folder(self.path, start, self._series)
        from patchcsk_ros.io.video_file import read_video  # bags and folders work without PyAV

        return read_video(self.path, start)

    def frame(self, number: int) -> Image:
        if not (shot := next(self.footage(number).shots, None)):
            raise ends_before(self.path, number)
        image = shot.image
        if isinstance(image, FrameError):
            raise ValueError(f"frame {number} cannot be read: {image}")
        return image


def has_no_topics(source: object) -> ValueError:
    return ValueError(f"{source} is not a bag, so it has no topics")


def ends_before(source: object, frame: int) -> ValueError:
    return ValueError(f"{source} ends before frame {frame}; frames count from 0")
