"""Tiny corpora of a drawn mouth, for tests of training."""

from itertools import product

import cv2
import numpy as np
import pytest
import torch
from torch import nn

from lipsdk import Clip
from lipsdk_export.datasets.clip_lists import write_clip_list
from lipsdk_export.datasets.encoding import write_video
from lipsdk_export.training.crop_cache import CropCache

# How far the mouth opens, and how far it spreads, in the middle of each word.
WORDS = {"open": (9, 0), "wide": (0, 9), "round": (5, -8)}
SPEAKERS = ("ana", "ben", "cho")
WORD_FRAMES = 6
OWN_ARCHITECTURE = "tests.support.small_corpora:OwnNetwork"


class OwnNetwork(nn.Module):
    """A user's word model: in colour, with lengths, dropout and no BatchNorm."""

    def __init__(self, classes):
        super().__init__()
        layers = [nn.Conv2d(3, 4, 3, 2, 1), nn.ReLU(), nn.AdaptiveAvgPool2d((4, 6)), nn.Flatten()]
        self.front = nn.Sequential(*layers, nn.Dropout(0.1), nn.Linear(96, 16), nn.Tanh())
        self.head = nn.Linear(16, classes)

    def forward(self, video, lengths):
        hidden = self.front(video.flatten(0, 1)).view(video.size(0), video.size(1), -1)
        return {"logits": self.head(hidden.sum(1) / lengths[:, None])}


def mouth_frames(text, rng, shade=170):
    frames = []
    for word in text.split():
        for swing in np.sin(np.linspace(0, np.pi, WORD_FRAMES)):
            opening, spread = (round(swing * reach) for reach in WORDS[word])
            frame = np.full((32, 48), shade, np.uint8)
            cv2.ellipse(frame, (24, 16), (13 + spread, 3 + opening), 0, 0, 360, 40, -1)
            frames.append(frame + rng.integers(0, 8, frame.shape, np.uint8))
    return frames


def write_corpus(folder, task):
    """Each speaker says each word four times, or else nine sentences of their own."""
    sentences = [" ".join(words) for words in product(WORDS, repeat=3)]
    rng, clips = np.random.default_rng(0), []
    for number, speaker in enumerate(SPEAKERS):
        texts = [*WORDS] * 4 if task == "words" else sentences[number :: len(SPEAKERS)]
        for index, text in enumerate(texts):
            path = folder / speaker / f"{text}{texts[:index].count(text)}.mkv"
            write_video(path, mouth_frames(text, rng, 150 + 30 * number), 25)
            clips.append(Clip(path, text, speaker, columns={"crop": "12x8"}))
    write_clip_list(folder / "clips.csv", clips)
    CropCache(mouth_crops=True).fill(clips)


@pytest.fixture
def cached_corpus(tmp_path_factory, monkeypatch, home):
    """Gives the list of the "words" or the "sentences" corpus, each made and cropped only once."""
    root = tmp_path_factory.getbasetemp() / "small-corpora"
    monkeypatch.setenv("LIPSDK_CACHE", str(root / "cache"))

    def clip_list(task):
        if not (root / task).exists():
            write_corpus(root / task, task)
        return root / task / "clips.csv"

    return clip_list


@pytest.fixture(autouse=True)
def one_thread():
    """Sums depend on the number of threads, and threads that wait on a busy machine are slow."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)
