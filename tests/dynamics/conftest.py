from tests.support.sound import models  # noqa: F401
