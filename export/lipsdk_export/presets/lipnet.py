"""LipNet as VIPL trained it on GRID: three 3D convolutions, two GRUs, and CTC over letters."""

from string import ascii_lowercase

from torch import Tensor, nn

from lipsdk.manifest import BLANK, CropRecipe, Vocabulary
from lipsdk_export.loading.weights import Layout
from lipsdk_export.presets.preset import Preset

CROP = CropRecipe(width_px=128, height_px=64, fps=25.0, span=1.29, drop=-0.02)

_COLOURS = 3
_LAST_MAP_VALUES = 96 * 4 * 8
_MEMORY_WIDTH = 256


class LipNet(nn.Module):
    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.front = nn.Sequential(
            _stage(_COLOURS, 32, kernel=5, stride=2),
            _stage(32, 64, kernel=5),
            _stage(64, 96, kernel=3),
        )
        self.memory = nn.GRU(
            _LAST_MAP_VALUES, _MEMORY_WIDTH, num_layers=2, batch_first=True, bidirectional=True
        )
        self.head = nn.Linear(2 * _MEMORY_WIDTH, len(vocabulary.tokens))

    def forward(self, clips: Tensor) -> tuple[Tensor, Tensor]:
        # It was trained in colour, and takes are grey.
        maps = self.front(clips.repeat(1, _COLOURS, 1, 1, 1))
        features = maps.transpose(1, 2).flatten(2)
        return self.head(self.memory(features)[0]), features


def _stage(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Module:
    reach = kernel // 2
    return nn.Sequential(
        nn.Conv3d(inputs, outputs, (3, kernel, kernel), (1, stride, stride), (1, reach, reach)),
        nn.ReLU(),
        nn.MaxPool3d((1, 2, 2)),
    )


_LAYOUT = Layout(
    {
        **{rf"^front\.{n}\.0": f"conv{n + 1}" for n in range(3)},
        **{rf"^memory\.(\w+)_l{n}": rf"gru{n + 1}.\1_l0" for n in range(2)},
        r"^head": "FC",
    }
)

PRESET = Preset(
    build=LipNet,
    layouts={"as VIPL saves it": _LAYOUT},
    crop=CROP,
    vocabulary=lambda _: Vocabulary("sentences", (BLANK, " ", *ascii_lowercase)),
    token_list=None,
    licence="MIT",
    training_data="GRID",
)
