"""The product's settings, cut off from the developer's own environment and `.env`."""

import atexit
import gc
import os
import shutil
import tempfile

from dotenv import dotenv_values

gc.set_threshold(100_000)  # Imports make many objects and little garbage. The server sets its own when it starts.

_data_dir = tempfile.mkdtemp(prefix="chatsite-test-")
atexit.register(shutil.rmtree, _data_dir, ignore_errors=True)
_worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])
_redis = os.environ.get("TEST_REDIS_URL")

os.environ.update(dict.fromkeys(dotenv_values(".env"), ""))
for _name in [name for name in os.environ if name.startswith(("AI_", "CHAT_", "OTEL_", "ALLOWED_", "PUBLIC_URL"))]:
    os.environ[_name] = ""
os.environ.update(
    DATA_DIR=_data_dir,
    SECRET_KEY="only-for-tests",
    DATABASE_URL=os.environ.get("TEST_DATABASE_URL", ""),
    REDIS_URL=f"{_redis}/{_worker}" if _redis else "",
)

from chatsite.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
AI_OPTIONS = {"seconds_per_word": 0}
