"""Where the checkout, the public data, the models and PostgreSQL are."""

import os
from pathlib import Path

from openbrain.base.paths import models_folder

ROOT = Path(__file__).parents[2]
POSTGRES_URL = os.environ.get("OPENBRAIN_TEST_DB_URL")
SHARED_DATA = ROOT.parent / "shared" / "data"

# Downloads are kept between runs, where a user's would be.
MODELS = str(models_folder())
HUB_CACHE = os.environ.get("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
