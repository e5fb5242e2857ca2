"""A run's curves, for TensorBoard."""

from collections.abc import Mapping
from pathlib import Path

from lipsdk.errors import StorageError


class Curves:
    """With no folder, nothing is kept."""

    def __init__(self, folder: Path | None, resumed_step: int) -> None:
        self._writer = None
        if folder is None:
            return
        from torch.utils.tensorboard import SummaryWriter  # Slow to import, and seldom wanted.

        try:
            # What a killed run drew after its last checkpoint is about to be drawn again.
            self._writer = SummaryWriter(str(folder), purge_step=resumed_step + 1)
        except OSError as error:
            raise StorageError(f"{folder}: cannot be written ({error.strerror})") from error

    def add(self, step: int, values: Mapping[str, float]) -> None:
        if self._writer:
            for name, value in values.items():
                self._writer.add_scalar(name, value, step)

    def flush(self) -> None:
        if self._writer:
            self._writer.flush()

    def close(self) -> None:
        if self._writer:
            self._writer.close()
