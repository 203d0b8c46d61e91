"""The few requests that hookcheck itself makes of an API server, as plain JSON."""

import json
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, NamedTuple

from hookcheck.model.cluster import Cluster
from hookcheck.model.errors import HookcheckError
from hookcheck.run.cluster.access import Object

_SECONDS = 30
_NEVER_READ = ("events", "componentstatuses")


class ApiError(HookcheckError):
    """The API server refused a request, or did not answer (status 0)."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"the cluster's API server {'said' if status else 'did not answer'}: {message}")
        self.status = status
        self.message = message


class Key(NamedTuple):
    group: str
    kind: str
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"


@dataclass(frozen=True, slots=True)
class Stored:
    """An object, and where the API server keeps it."""

    plural: str
    body: Object

    @property
    def metadata(self) -> Object:
        metadata: Object = self.body["metadata"]
        return metadata

    @property
    def key(self) -> Key:
        group = self.body["apiVersion"].rpartition("/")[0]
        return Key(group, self.body["kind"], self.metadata.get("namespace", ""), self.metadata["name"])

    @property
    def collection(self) -> str:
        namespace = self.metadata.get("namespace")
        return f"{_root(self.body['apiVersion'])}{f'/namespaces/{namespace}' if namespace else ''}/{self.plural}"

    @property
    def path(self) -> str:
        return f"{self.collection}/{self.metadata['name']}"


class Api:
    def __init__(self, cluster: Cluster) -> None:
        # Importing the client takes about a second, which a run without a cluster is spared.
        from urllib3.exceptions import HTTPError

        from kubernetes import client, config, dynamic

        settings = client.Configuration()
        config.load_kube_config(str(cluster.kubeconfig), client_configuration=settings, persist_config=False)
        settings.proxy = None
        cache = cluster.directory / "discovery.json"
        cache.unlink(missing_ok=True)  # It may hold the kinds of an earlier case.
        try:
            self.client = dynamic.DynamicClient(client.ApiClient(settings), cache_file=str(cache))
        except (client.ApiException, HTTPError) as error:
            raise ApiError(0, str(error)) from None

    def call(
        self, method: str, path: str, body: object = None, *, unless: Collection[int] = (), **query: object
    ) -> Any:
        """The answer, or None if its status is in `unless`. A patch is a merge patch."""
        try:
            return json.loads(self._open(method, path, body, query).data)
        except ApiError as error:
            if error.status in unless:
                return None
            raise

    def put(self, stored: Stored) -> None:
        """Creates the object, or gives it these fields."""
        if not self.call("PATCH", stored.path, stored.body, unless=[HTTPStatus.NOT_FOUND]):
            self.call("POST", stored.collection, stored.body)

    def watch(self, path: str, since: str, seconds: int) -> Iterator[Object]:
        from kubernetes.watch.watch import iter_resp_lines
        from urllib3.exceptions import HTTPError

        query = {"watch": "true", "resourceVersion": since, "timeoutSeconds": seconds}
        try:
            for line in filter(None, iter_resp_lines(self._open("GET", path, None, query))):
                event = json.loads(line)
                if event["type"] == "ERROR":
                    raise ApiError(event["object"]["code"], event["object"]["message"])
                yield event
        except HTTPError as error:
            raise ApiError(0, str(error)) from None

    def everything(self) -> dict[Key, Stored]:
        """Every object of every kind, but for events."""
        found = (
            Stored(plural, {**item, "apiVersion": version, "kind": kind})
            for version, plural, kind in self._kinds()
            for item in self._get(f"{_root(version)}/{plural}").get("items") or ()
        )
        return {stored.key: stored for stored in found}

    def _kinds(self) -> Collection[tuple[str, str, str]]:
        groups = self.call("GET", "/apis")["groups"]
        versions = (
            each["groupVersion"] for group in groups for each in (group["preferredVersion"], *group["versions"])
        )
        kinds: dict[tuple[str, str], tuple[str, str, str]] = {}
        for version in dict.fromkeys(("v1", *versions)):
            for resource in self._get(_root(version)).get("resources", ()):
                plural = resource["name"]
                if {"list", "delete"} <= set(resource["verbs"]) and plural not in _NEVER_READ:
                    kinds.setdefault((version.rpartition("/")[0], plural), (version, plural, resource["kind"]))
        return kinds.values()

    def _get(self, path: str) -> Object:
        """A kind may have just been removed, or belong to an extension server that is not running."""
        return self.call("GET", path, unless=[HTTPStatus.NOT_FOUND, HTTPStatus.SERVICE_UNAVAILABLE]) or {}

    def _open(self, method: str, path: str, body: object, query: Mapping[str, object]) -> Any:
        from kubernetes.client.exceptions import ApiException
        from urllib3.exceptions import HTTPError

        try:
            return self.client.request(
                method,
                path,
                body,
                query_params=list(query.items()),
                content_type="application/merge-patch+json" if method == "PATCH" else "application/json",
                serialize=False,
                _request_timeout=_SECONDS,
            )
        except ApiException as error:
            raise ApiError(error.status or 0, _message(error.body) or str(error.reason)) from None
        except HTTPError as error:
            raise ApiError(0, str(error)) from None


def _root(version: str) -> str:
    return f"/apis/{version}" if "/" in version else f"/api/{version}"


def _message(body: str | bytes | None) -> str:
    try:
        return str(json.loads(body or "")["message"])
    except (ValueError, KeyError, TypeError):
        return ""
