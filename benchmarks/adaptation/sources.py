"""Each way of enrolling from files, against a clip list of the same real takes.

    LIPSDK_DATA=... python -m benchmarks.adaptation.sources

Long videos are made by joining a speaker's clips, with each clip's first and last frame held for
a pause. A refused enrollment understands nothing.
"""

import argparse
import random
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av

import lipsdk
from benchmarks.corpora import by_speaker, clips_of, cropped, print_header, print_row, take_number
from lipsdk import Clip, Reader, Take
from lipsdk.video.files import decode

ENROLLED_TAKES = 3
PAUSES_S = 1.0, 2.0
REPORTED = {"javanese": ["j06", "j08", "j10"], "miracl-faces": ["F01"]}
TUNING = {"javanese": ["j01", "j03", "j04"]}

type Source = Callable[[], Sequence[Clip | Take]]


def join(clips: Sequence[Clip], path: Path) -> list[Clip]:
    """Write the clips as one video, and give each one's span in it."""
    rng, spans, written = random.Random(path.name), [], 0
    with av.open(path, "w") as container:
        stream = None
        for clip in clips:
            frames, times_s = zip(*decode(Path(clip.path)), strict=True)
            if stream is None:
                fps = round((len(frames) - 1) / times_s[-1])
                options = {"crf": "18", "preset": "ultrafast"}
                stream = container.add_stream("libx264", Fraction(fps), options)
                height, width = (side - side % 2 for side in frames[0].shape[:2])
                stream.codec_context.height, stream.codec_context.width = height, width
            held = round(rng.uniform(*PAUSES_S) * fps / 2)
            start_s, end_s = (written + held) / fps, (written + held + len(frames)) / fps
            spans.append(Clip(path, clip.text, start_s=start_s, end_s=end_s))
            for frame in [frames[0]] * held + list(frames) + [frames[-1]] * held:
                container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
                written += 1
        assert stream
        container.mux(stream.encode())
    return spans


def write_subtitles(spans: Sequence[Clip], path: Path) -> Path:
    def stamp(time_s: float | None) -> str:
        minutes, seconds = divmod(time_s or 0, 60)
        return f"{minutes:02.0f}:{seconds:06.3f}"

    cues = (f"{stamp(span.start_s)} --> {stamp(span.end_s)}\n{span.text}" for span in spans)
    path.write_text("\n\n".join(["WEBVTT", *cues]))
    return path


def sources(reader: Reader, clips: Sequence[Clip], folder: Path) -> Iterator[tuple[str, Source]]:
    phrases = list(dict.fromkeys(clip.text for clip in clips))
    in_blocks = sorted(clips, key=lambda clip: phrases.index(clip.text))
    (folder / "repeats").mkdir()
    for phrase in phrases:
        own = [clip for clip in clips if clip.text == phrase]
        (subfolder := folder / "phrases" / phrase).mkdir(parents=True)
        for clip in own:
            shutil.copy(clip.path, subfolder)
        join(own, folder / "repeats" / f"{phrase}.mp4")
    subtitles = write_subtitles(join(in_blocks, blocks := folder / "blocks.mp4"), folder / "a.vtt")
    join(sorted(in_blocks, key=take_number), rounds := folder / "rounds.mp4")
    yield "Clip list", lambda: clips
    yield "Folder", lambda: lipsdk.read_clip_folder(folder / "phrases")
    yield "Repeats in a file", lambda: lipsdk.read_clip_folder(folder / "repeats")
    yield "Subtitles", lambda: lipsdk.read_subtitles(blocks, subtitles)
    yield "Phrase list, AAABBB", lambda: reader.find_takes(blocks, phrases)
    yield "Phrase list, in rounds", lambda: reader.find_takes(rounds, phrases)


def measure(reader: Reader, corpus: str, speakers: Sequence[str]) -> None:
    shown: dict[str, list[tuple[str | None, str]]] = defaultdict(list)
    found: dict[str, int] = defaultdict(int)
    for speaker in speakers:
        clips = by_speaker(clips_of(corpus))[speaker]
        enrolled = [clip for clip in clips if take_number(clip) <= ENROLLED_TAKES]
        tested = cropped([clip for clip in clips if clip not in enrolled]).values()
        with tempfile.TemporaryDirectory() as folder:
            for way, source in sources(reader, enrolled, Path(folder)):
                texts: list[str | None] = [None] * len(tested)
                with suppress(lipsdk.EnrollmentError):
                    profile = reader.enroll(source(), own_phrases=True)
                    found[way] += len(profile.takes)
                    view = reader.with_profile(profile)
                    texts = [view.read_take(take).text for take in tested]
                shown[way] += zip(texts, (take.text for take in tested), strict=True)
    for way, pairs in shown.items():
        understood = sum(text == said for text, said in pairs) / len(pairs)
        wrong = sum(text not in (said, None) for text, said in pairs) / len(pairs)
        print_row(corpus, len(speakers), len(pairs), way, found[way], understood, wrong)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="use the speakers kept for tuning")
    chosen = TUNING if parser.parse_args().tuning else REPORTED
    reader = lipsdk.load()
    print_header("Corpus", "Speakers", "Clips", "Way", "Takes found", "Understood", "Wrong")
    for corpus, speakers in chosen.items():
        measure(reader, corpus, speakers)


if __name__ == "__main__":
    main()
