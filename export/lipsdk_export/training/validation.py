"""Reading clips with a torch module, through the crops and the decoder that a device uses."""

from collections.abc import Iterable, Iterator

import torch
from torch import Tensor, nn

from lipsdk.arrays import Floats
from lipsdk.crops.rendering import render
from lipsdk.decoding.decoder import Decoder
from lipsdk.evaluation import Evaluation
from lipsdk.manifest import CropRecipe, Manifest
from lipsdk.takes import Take
from lipsdk.utterances import Utterance


def as_input(take: Take, crop: CropRecipe, module: nn.Module) -> Tensor:
    """A batch of one clip, on the module's device."""
    return torch.from_numpy(render(take, crop))[None, None].to(next(module.parameters()).device)


@torch.no_grad()
def log_probs_of(module: nn.Module, crop: CropRecipe, take: Take) -> Floats:
    logits, _ = module.eval()(as_input(take, crop, module))
    log_probs: Floats = logits[0].float().log_softmax(-1).cpu().numpy()
    return log_probs


def read_takes(module: nn.Module, manifest: Manifest, takes: Iterable[Take]) -> Iterator[Utterance]:
    decoder = Decoder(manifest.vocabulary)
    return (decoder.read(log_probs_of(module, manifest.crop, take), take) for take in takes)


def evaluate(module: nn.Module, manifest: Manifest, takes: Iterable[Take]) -> Evaluation:
    return Evaluation.of((read.take.text, read) for read in read_takes(module, manifest, takes))


class EarlyStopping:
    """Keeps the weights with the least error, and says when they have stood for too long."""

    def __init__(self, module: nn.Module, patience_steps: int, state: dict[str, Tensor]) -> None:
        self._module, self._patience_steps = module, patience_steps
        self.state = state
        """The best weights, with their `error` and `step`; empty at first."""

    def is_due(self, step: int, error: float) -> bool:
        if not self.state or error < self.state["error"].item():
            self.state = {name: value.clone() for name, value in self._module.state_dict().items()}
            self.state["error"] = torch.tensor(error, dtype=torch.float64)
            self.state["step"] = torch.tensor(step)
        return step - int(self.state["step"]) >= self._patience_steps

    def restore_best(self) -> None:
        self._module.load_state_dict({name: self.state[name] for name in self._module.state_dict()})
