"""From a video file to text: warm and from a cold start, and in other sizes."""

import subprocess
import sys
from collections import deque
from collections.abc import Sequence
from pathlib import Path

from benchmarks.corpora import by_speaker, clips_of
from benchmarks.speed.subjects import Subject
from benchmarks.speed.timing import LIPSDK, duration, medians_s, print_ratio, running
from benchmarks.speed.torch_reader import TorchReader
from benchmarks.video.forms import Form, convert
from lipsdk import Clip, Reader
from lipsdk.endpointing.recordings import crop_take
from lipsdk.text import word_errors
from lipsdk.video.files import pictures

SIZES = {
    "1 s at 360x288": Form("trim=0.8:1.8,setpts=PTS-STARTPTS", "-c:v libx264"),
    "3 s at 1080p": Form("scale=-2:1080,pad=1920:1080:(ow-iw)/2", "-c:v libx264 -preset fast"),
}


def run(subject: Subject) -> None:
    clips = [clip for clip in clips_of("grid") if clip.split == "test"]
    clips = clips if subject.manifest.name.startswith("starter") else clips[::6]
    compare(subject, "3 s at 360x288", clips, rounds=3, scored=not subject.reads_words)
    video = clips[1].path
    starts = (
        running(sys.executable, "-m", "benchmarks.speed.torch_reader", subject.checkpoint, video),
        running(*LIPSDK, "read", video, "--model", subject.export()),
    )
    print_ratio("`lipsdk read` from a cold start", *medians_s(*starts, rounds=3))


def run_sizes(subject: Subject) -> None:
    talkers, folder = by_speaker(clips_of("grid")), subject.folder
    for name, form in SIZES.items():
        clips = [
            Clip(convert(Path(clip.path), form, folder / f"{name} {number}"), "")
            for number, clip in enumerate(talkers["s2"][:4])
        ]
        compare(subject, name, clips, rounds=5)
    compare(subject, "3 s at 480x270, a moving head", clips_of("javanese")[72::6], rounds=3)
    minute = Clip(joined(talkers["s1"][:20], folder), "")
    compare(subject, "1 minute at 360x288", [minute], rounds=3)


def compare(
    subject: Subject, name: str, clips: Sequence[Clip], *, rounds: int, scored: bool = False
) -> None:
    baseline, paths = TorchReader(subject.module, subject.manifest), [Path(c.path) for c in clips]
    texts: dict[str, list[str]] = {}
    times_s = medians_s(
        lambda: texts.update(theirs=[baseline.read(path) for path in paths]),
        lambda: texts.update(ours=[text_of(subject.reader, path) for path in paths]),
        lambda: [deque(pictures(path), 0) for path in paths],
        rounds=rounds,
    )
    theirs_s, ours_s, decoding_s = (seconds / len(clips) for seconds in times_s)
    note = f"decoding alone {duration(decoding_s)}"
    if scored:
        said = [clip.text.split() for clip in clips]
        takes = (crop_take(pictures(path), path.name) for path in paths)
        texts["dense"] = [subject.reader.read_take(take).best_guess for take in takes]
        theirs, ours, dense = (
            sum(map(word_errors, said, map(str.split, read))) / sum(map(len, said))
            for read in texts.values()
        )
        note += f"; WER {theirs:.1%} and {ours:.1%} on {len(clips)} clips"
        note += f", {dense:.1%} with a stream's tracking"
    print_ratio(f"Video to text, {name}", theirs_s, ours_s, note)


def text_of(reader: Reader, video: Path) -> str:
    return " ".join(utterance.best_guess for utterance in reader.read(video))


def joined(clips: Sequence[Clip], folder: Path) -> Path:
    (folder / "parts.txt").write_text("".join(f"file '{clip.path}'\n" for clip in clips))
    joining = f"ffmpeg -v error -y -f concat -safe 0 -i parts.txt -c copy {len(clips)}.mp4"
    subprocess.run(joining.split(), cwd=folder, check=True)
    return folder / f"{len(clips)}.mp4"
