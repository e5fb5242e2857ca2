"""Video as people record it: each form of 30 GRID clips, made by ffmpeg, beside the originals."""

import argparse
import struct
import subprocess
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import lipsdk
from benchmarks.corpora import clips_of, print_header, print_row

CLIPS = 30
H264 = "-c:v libx264 -preset ultrafast -crf 16"


@dataclass(frozen=True)
class Form:
    filters: str = "null"
    options: str = H264
    name: str = "clip.mp4"
    quarter_turns: int = 0
    """How far, clockwise, the file tells a player to turn it."""


FORMS = {
    "re-encoded": Form(),
    "rotation 90": Form("transpose=cclock", quarter_turns=1),
    "rotation 180": Form("hflip,vflip", quarter_turns=2),
    "rotation 270": Form("transpose=clock", quarter_turns=3),
    "mirrored": Form("hflip"),
    "portrait": Form("crop=216:ih,pad=iw:384:0:48,scale=540:960"),
    "15 fps": Form("fps=15"),
    "24 fps": Form("fps=24"),
    "30 fps": Form("fps=30"),
    "60 fps": Form("fps=60"),
    "variable rate": Form("select='not(eq(mod(n,7),3)+eq(mod(n,11),5))'", f"{H264} -vsync vfr"),
    "WebM, no duration": Form(
        options="-c:v libvpx -deadline realtime -b:v 2M -live 1", name="c.webm"
    ),
    "HEVC": Form(options="-c:v libx265 -preset ultrafast -x265-params log-level=none:crf=16"),
    "10-bit": Form(options=f"{H264} -pix_fmt yuv420p10le"),
    "AV1": Form(options="-c:v libaom-av1 -usage realtime -cpu-used 8 -crf 12", name="clip.mkv"),
    "non-square pixels": Form("scale=iw*2:ih,setsar=1/2"),
    "odd size": Form("format=yuv444p,crop=iw-3:ih-5"),
    "4K": Form("scale=-2:2160:flags=bilinear,pad=3840:2160:(ow-iw)/2"),
    "small face": Form("pad=1920:1080:1200:200:gray"),
    "tilt of 20 degrees": Form("rotate=20*PI/180:ow=400:oh=400:c=gray"),
    "dim light": Form("colorchannelmixer=rr=0.25:gg=0.25:bb=0.25,format=yuv420p"),
    "black opening": Form("tpad=start_duration=1:color=black"),
    "second face": Form(
        "split[a][b];[b]reverse,scale=iw/2:-2[c];[a]pad=iw*3/2[d];[d][c]overlay=W-w"
    ),
    "name in another script": Form(name="видео 動画.mp4"),
    "name with : and %": Form(name="take 10:30 100%d.mp4"),
}


def convert(source: Path, form: Form, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f"draft{Path(form.name).suffix}"
    command = ["ffmpeg", "-v", "error", "-y", "-i", str(source), "-filter_complex", form.filters]
    subprocess.run([*command, *form.options.split(), str(draft)], check=True)
    if form.quarter_turns:
        draft.write_bytes(_turned(draft.read_bytes(), form.quarter_turns))
    return draft.rename(folder / form.name)


def _turned(mp4: bytes, quarter_turns: int) -> bytes:
    """Set the track's matrix as phones do; ffmpeg's option for it differs between releases."""
    turn = 1j**quarter_turns * (1 << 16)
    cosine, sine = round(turn.real), round(turn.imag)
    start = mp4.rindex(b"tkhd") + 44
    return mp4[:start] + struct.pack(">5i", cosine, sine, 0, -sine, cosine) + mp4[start + 20 :]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, help="keep the converted clips here")
    arguments = parser.parse_args()
    clips = [clip for clip in clips_of("grid") if clip.split == "test" and clip.speaker == "s1"]
    clips, reader = clips[:: len(clips) // CLIPS][:CLIPS], lipsdk.load()
    print_header("Form", "WER")
    print_row("original", reader.evaluate(clips).wer)
    with tempfile.TemporaryDirectory() as scratch:
        for number, (name, form) in enumerate(FORMS.items()):
            converted = []
            for clip in clips:
                folder = Path(arguments.folder or scratch, str(number), Path(clip.path).stem)
                if not (folder / form.name).exists():
                    convert(Path(clip.path), form, folder)
                converted.append(replace(clip, path=folder / form.name))
            print_row(name, reader.evaluate(converted).wer)


if __name__ == "__main__":
    main()
