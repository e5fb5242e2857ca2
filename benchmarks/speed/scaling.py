"""Time and memory of the commands as their input grows, with the bundled starter."""

from pathlib import Path

import lipsdk
from benchmarks.corpora import by_speaker, clips_of, cropped, print_header, print_row
from benchmarks.speed.timing import LIPSDK, duration, medians_s, once_s, peak_mb
from benchmarks.speed.video import SIZES, joined
from benchmarks.video.forms import convert

CLIPS_A_MINUTE = 20


def run(folder: Path, ort_training: Path | None) -> None:
    talkers = by_speaker(clips_of("grid"))
    print_header("Command", "Time", "Peak memory")
    video = Path(talkers["s2"][0].path)
    measure("`read`, 3 s", *LIPSDK, "read", video)
    large = convert(video, SIZES["3 s at 1080p"], folder / "large")
    measure("`read`, 3 s at 1080p", *LIPSDK, "read", large)
    for minutes in (1, 10):
        clips = talkers["s1"][: CLIPS_A_MINUTE * minutes]
        measure(f"`read`, {minutes} min", *LIPSDK, "read", joined(clips, folder))
        rows = "".join(f"{clip.path},{clip.text}\n" for clip in clips)
        (listed := folder / "clips.csv").write_text(f"path,text\n{rows}")
        enrolling = ["enroll", listed, "--profile"]
        measure(f"`enroll`, {minutes} min", *LIPSDK, *enrolling, folder / f"{minutes}.lipprofile")
        if ort_training:
            command = [ort_training, *LIPSDK[1:], *enrolling, folder / f"{minutes}t.lipprofile"]
            measure(f"`enroll`, {minutes} min, `ort-training`", *command)

    print_header("Own phrases of 3 s, one take each", "Learning", "Reading a take", "A correction")
    reader, (*takes, new) = lipsdk.load(), cropped(talkers["s1"][:101]).values()
    for count in (5, 100):
        view = reader.with_profile(reader.enroll(takes[:count], own_phrases=True))
        reading, path = view.read_take(new), folder / f"{count}-phrases.lipprofile"
        works = (
            lambda view=view: view.read_take(new),
            lambda view=view, r=reading, path=path: view.correct(r, takes[0].text).save(path),
        )
        print_row(
            count, *map(duration, [view.profile.report.learn_s, *medians_s(*works, rounds=3)])
        )


def measure(name: str, *command: object) -> None:
    peaks_mb = []
    seconds = once_s(lambda: peaks_mb.append(peak_mb(command)))
    print_row(name, duration(seconds), f"{peaks_mb[0]} MB")
