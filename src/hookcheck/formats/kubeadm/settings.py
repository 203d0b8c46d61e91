"""The keys that ansible-kubeadm's plugins add to the configuration."""

from hookcheck.config.settings import Setting, Settings

REVISION = Setting(
    "revision", {"description": "kubeadm: the upstream commit that the plugins target.", "type": "string"}
)

SETTINGS = Settings(bundle=(REVISION,))
