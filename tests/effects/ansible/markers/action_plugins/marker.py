"""The marker as Ansible runs it, inside a node: it appends one line to a log, and changes or fails if told to."""

import json
import os
from pathlib import Path

from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp=None, task_vars=None):
        args = self._task.args
        value = "|".join(str(args[key]) for key in ("value", "extra") if key in args)
        with Path(os.environ["MARKER_LOG"]).open("a") as log:
            log.write(json.dumps([args["id"], value, task_vars["inventory_hostname"]]) + "\n")
        return {"changed": args.get("changes", False), "failed": args.get("fails", False)}
