"""Every path beside its baseline, in one run. Use an idle Linux machine.

STARTER is the checkpoint that the starter was exported from; the model card has its command.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.corpora import print_header
from benchmarks.speed import learning, live, networks, scaling, server, video
from benchmarks.speed.subjects import Subject

PARTS = "learning", "networks", "video", "live", "beam", "scaling", "server"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("starter", type=Path, metavar="STARTER")
    parser.add_argument("others", type=Path, nargs="*", metavar="CHECKPOINT")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument(
        "--ort-training", type=Path, metavar="PYTHON", help="one that has that engine and lipsdk"
    )
    arguments = parser.parse_args()
    parts = arguments.only
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        starter = Subject(arguments.starter, folder)
        for subject in [starter, *(Subject(path, folder) for path in arguments.others)]:
            is_starter = subject is starter
            print_header(f"`{subject.manifest.name}`", "Baseline", "lipsdk", "Ratio", "Note")
            if "learning" in parts:
                (learning.run if is_starter else learning.run_scaled)(subject)
            if "networks" in parts:
                networks.run(subject, arguments.ort_training, compiled=is_starter)
            if "video" in parts:
                video.run(subject)
            if is_starter and "video" in parts:
                video.run_sizes(subject)
            if is_starter and "live" in parts:
                live.run(subject)
            if is_starter and "beam" in parts:
                from benchmarks.speed import beam  # Needs the `benchmark` extra.

                beam.run(subject.reader)
        if "scaling" in parts:
            scaling.run(folder, arguments.ort_training)
        if "server" in parts:
            server.run(starter)


if __name__ == "__main__":
    main()
