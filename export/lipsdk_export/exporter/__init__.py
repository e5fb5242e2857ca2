"""Turning a frozen torch module into a .lipmodel whose paddings a device can learn."""

from lipsdk_export.exporter.errors import ExportError
from lipsdk_export.exporter.export import ExportReport, export_model
from lipsdk_export.exporter.padded_module import PaddedModule

__all__ = ["ExportError", "ExportReport", "PaddedModule", "export_model"]
