"""The checkpoint that the padding paper's authors trained on LRW-ID."""

from collections.abc import Sequence

from lipsdk.manifest import CropRecipe, Vocabulary
from lipsdk_export.loading.weights import Layout
from lipsdk_export.models.word_resnet import WordResNet
from lipsdk_export.presets.preset import Preset

# The paper's fixed box, as it lies on the mean face of LRW.
CROP = CropRecipe(width_px=112, height_px=112, fps=25.0, span=1.83, drop=0.07)

_BRANCH = r"\.scales\.(\d)\.(\d)\."

_LAYOUT = Layout(
    {
        r"^stem": "v_front_state_dict.frontend",
        **{rf"^stages\.{n}": f"v_front_state_dict.resnet.layer{n + 1}" for n in range(4)},
        r"(layer\d\.\d)\.residual": r"\1.res_layer",
        r"(layer\d\.\d)\.shortcut": r"\1.shortcut_layer",
        r"^embed": "v_front_state_dict.resnet.out_layer",
        f"{_BRANCH}0": r".cbcr\1_\2.conv",
        f"{_BRANCH}1": r".cbcr\1_\2.batchnorm",
        f"{_BRANCH}2": r".cbcr\1_\2.non_lin",
        r"\.shortcut\.": ".downsample.",
        r"\.activation": ".relu_final",
        r"^levels": "tcn_state_dict.tcn.mb_ms_tcn.network",
        r"^head": "tcn_state_dict.tcn.tcn_output",
    }
)


def _vocabulary(words: Sequence[str]) -> Vocabulary:
    return Vocabulary("words", tuple(word.lower() for word in words))


PRESET = Preset(
    build=WordResNet,
    layouts={"as its authors save it": _LAYOUT},
    crop=CROP,
    vocabulary=_vocabulary,
    token_list="LRW's 500 words in alphabetical order, one on each line",
    licence="CC-BY-NC-4.0",
    training_data="LRW, split as LRW-ID",
)
