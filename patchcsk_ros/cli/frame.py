"""`patchcsk frame`"""

from __future__ import annotations

from argparse import Namespace

from patchcsk_ros.cli.outputs import Output, check_outputs
from patchcsk_ros.cli.recording import Recording
from patchcsk_ros.evaluation.pictures import frame_with_grid
from patchcsk_ros.io.png import check_picture_name, holds_our_picture, save_figure


def run(options: Namespace) -> int:
    check_picture_name(options.out)
    check_outputs([Output(options.out, holds_our_picture)], [options.source], options.force)
    with Recording(options.source, options.topic, options.series) as recording:
        save_figure(frame_with_grid(recording.frame(options.at), options.at), options.out)
    start = f" --start {options.at}" if options.at else ""
    print(f"Wrote {options.out}. Read the box off it, and give track: --roi X,Y,W,H{start}")
    return 0
