"""Print the seconds of a gradient step on onnxruntime-training, which needs a Python of its own.

python benchmarks/time_a_step.py MODEL BATCH.npz
"""

import sys

import numpy as np

from lipsdk.engines import open_engine
from lipsdk.model_file import Model
from timing import medians_s

if __name__ == "__main__":
    engine = open_engine(Model.load(sys.argv[1]), "transcripts", "ort-training")
    batch = dict(np.load(sys.argv[2]))
    print(*medians_s(lambda: engine.step(batch, 0.01), rounds=5, repeats=5))
