"""Models, local or remote, each behind a Protocol."""

import os

# ONNX Runtime reports to its makers from native code, unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
