"""ONNX Runtime, on one thread and with its telemetry off. Nothing else imports it."""

import os
from pathlib import Path
from typing import Any

from hsdaemon.models.store import ModelError


def open_graph(path: Path) -> Any:
    """Load a graph. Its session may be run from several threads."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is read on import.
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # It would keep a plan for every length of input.
    options.log_severity_level = 3
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # Its errors have no common base.
        raise unloadable(path) from error


def unloadable(path: Path) -> ModelError:
    """Make the error for a model's file that is there but of no use."""
    return ModelError(f"{path} is damaged or unreadable; run `hsdaemon models fetch --again`")
