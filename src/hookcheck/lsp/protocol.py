"""pygls drops a request that it cannot read, and the editor would wait for ever."""

from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.protocol import LanguageServerProtocol


class Protocol(LanguageServerProtocol):
    def structure_message(self, data: dict[str, Any]) -> Any:
        if data.get("method") == types.TEXT_DOCUMENT_CODE_ACTION and isinstance(params := data.get("params"), dict):
            # They are not needed, so it does not matter if they are left out or if another server's are malformed.
            params["context"] = {**(params.get("context") or {}), "diagnostics": []}
        try:
            return super().structure_message(data)
        except JsonRpcException as error:
            if "id" in data and "method" in data:
                self._send_response(data["id"], error=error.to_response_error())
            raise
