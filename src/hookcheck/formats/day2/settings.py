"""The keys that day-2 modules add to the configuration."""

from hookcheck.config.settings import Setting, Settings

RELEASE = Setting("release", {"description": "day2: the cluster release that the module targets.", "type": "string"})

SETTINGS = Settings(bundle=(RELEASE,))
