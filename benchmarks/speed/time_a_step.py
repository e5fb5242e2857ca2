"""Print the seconds of a gradient step on onnxruntime-training, which needs a Python of its own.

python -m benchmarks.speed.time_a_step MODEL BATCH.npz
"""

import sys

import numpy as np

from benchmarks.speed.timing import medians_s
from lipsdk.engines import open_engine
from lipsdk.model_file import Model

if __name__ == "__main__":
    engine = open_engine(Model.load(sys.argv[1]), "transcripts", "ort-training")
    batch = dict(np.load(sys.argv[2]))
    print(*medians_s(lambda: engine.step(batch, 0.01), rounds=5, repeats=5))
