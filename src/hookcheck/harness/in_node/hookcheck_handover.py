"""An Ansible callback that carries every host's facts and variables from one ansible-playbook to the next."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from ansible.parsing.ajson import AnsibleJSONDecoder, AnsibleJSONEncoder  # type: ignore[import-not-found, import-untyped, unused-ignore]
from ansible.plugins.callback import CallbackBase  # type: ignore[import-not-found, import-untyped, unused-ignore]

# Gathered facts; `set_fact` and `register`; `include_vars`. Each has a precedence of its own.
STORES = ("_fact_cache", "_nonpersistent_fact_cache", "_vars_cache")


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "hookcheck_handover"
    CALLBACK_NEEDS_ENABLED = True

    def v2_playbook_on_play_start(self, play: Any) -> None:
        self._file = Path(os.environ["HOOKCHECK_HANDOVER"])
        self._manager = play.get_variable_manager()
        for store, hosts in json.loads(self._file.read_text(), cls=AnsibleJSONDecoder).items():
            for host, variables in hosts.items():
                getattr(self._manager, store)[host] = variables

    def v2_playbook_on_stats(self, stats: Any) -> None:
        stores = {store: dict(getattr(self._manager, store)) for store in STORES}
        self._file.write_text(json.dumps(stores, cls=AnsibleJSONEncoder, preprocess_unsafe=True))
