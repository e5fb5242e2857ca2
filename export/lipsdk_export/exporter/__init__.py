"""Turning a frozen torch module into a .lipmodel whose paddings a device can learn."""

from lipsdk_export.exporter.convention import Convention
from lipsdk_export.exporter.convention_search import standardise
from lipsdk_export.exporter.errors import ExportError
from lipsdk_export.exporter.export import ExportReport, export_model
from lipsdk_export.exporter.padded_module import PaddedModule

__all__ = [
    "Convention",
    "ExportError",
    "ExportReport",
    "PaddedModule",
    "export_model",
    "standardise",
]
