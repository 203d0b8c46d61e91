"""The few requests that hookcheck itself makes of an API server, as plain JSON."""

import json
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from typing import TYPE_CHECKING, Any, NamedTuple, cast
from urllib.parse import quote

from hookcheck.harness.cluster.access import Object
from hookcheck.harness.cluster.writes import WriteLog
from hookcheck.model.cluster import Cluster
from hookcheck.model.errors import HookcheckError

if TYPE_CHECKING:
    from kubernetes.dynamic import DynamicClient

_SECONDS = 30
_CONNECTIONS = 256  # Each watch holds one, for some seconds after it is closed too.
_MOST_WATCHES = 80  # A chart may define a hundred kinds more.
_EVENTS = "/api/v1/events"
_NEVER_READ = ("events", "componentstatuses")
_ALL_KINDS_AT_ONCE = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"
_ABSENT = (HTTPStatus.NOT_FOUND, HTTPStatus.SERVICE_UNAVAILABLE)
PARALLEL_REQUESTS = 4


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


class Reference(NamedTuple):
    """An object as a manifest names it. The namespace is ignored for a kind that has none."""

    version: str
    kind: str
    namespace: str
    name: str


class _Kind(NamedTuple):
    version: str
    plural: str
    name: str

    @property
    def collection(self) -> str:
        return f"{_root(self.version)}/{self.plural}"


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


class _Reading(NamedTuple):
    revision: int  # Each list is at least that new.
    lists: Mapping[_Kind, list[Stored]]
    found: Mapping[Key, Stored]


class Api:
    def __init__(self, cluster: Cluster) -> None:
        # Importing the client takes about a second, which a run without a cluster is spared.
        from kubernetes import client, config, dynamic

        settings = client.Configuration()
        config.load_kube_config(str(cluster.kubeconfig), client_configuration=settings, persist_config=False)
        settings.proxy = None
        settings.connection_pool_maxsize = _CONNECTIONS
        self._last_reading = _Reading(0, {}, {})
        self._writes = WriteLog(partial(self.watch, headers={"Connection": "close"}))
        self._discovery = cluster.directory / "discovery.json"
        self._plain = dynamic.DynamicClient(client.ApiClient(settings), discoverer=lambda *_: None)

    def rest(self) -> None:
        """Gives up the connections with which it follows writes, until it next reads everything."""
        self._writes.rest()

    def dynamic_client(self) -> "DynamicClient":
        """One that looks kinds up, which hookcheck's own requests have no need of."""
        from urllib3.exceptions import HTTPError

        from kubernetes import client, dynamic

        self._discovery.unlink(missing_ok=True)  # It may hold the kinds of an earlier case.
        try:
            return dynamic.DynamicClient(self._plain.client, cache_file=str(self._discovery))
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

    def text(self, path: str, **query: object) -> str:
        return str(self._open("GET", path, None, query, {"Accept": "*/*"}).data.decode(errors="replace"))

    def put(self, stored: Stored) -> None:
        """Creates the object, or gives it these fields."""
        if not self.call("PATCH", stored.path, stored.body, unless=[HTTPStatus.NOT_FOUND]):
            self.call("POST", stored.collection, stored.body)

    def watch(self, path: str, since: str, seconds: int, headers: Mapping[str, str] | None = None) -> Iterator[Object]:
        from kubernetes.watch.watch import iter_resp_lines
        from urllib3.exceptions import HTTPError

        query = {"watch": "true", "resourceVersion": since, "timeoutSeconds": seconds}
        try:
            for line in filter(None, iter_resp_lines(self._open("GET", path, None, query, headers))):
                event = json.loads(line)
                if event["type"] == "ERROR":
                    raise ApiError(event["object"]["code"], event["object"]["message"])
                yield event
        except HTTPError as error:
            raise ApiError(0, str(error)) from None

    def read(self, path: str) -> Object:
        """Empty if it is absent: a kind may have just been removed, or belong to a server that is not running."""
        return self.call("GET", path, unless=_ABSENT) or {}

    def find(self, wanted: Reference) -> Object:
        """Empty if there is no such object, or could be none."""
        root = _root(quote(wanted.version))
        for resource in self.read(root).get("resources") or ():
            if resource["kind"] == wanted.kind and "/" not in resource["name"]:
                scope = f"/namespaces/{quote(wanted.namespace, safe='')}" if resource["namespaced"] else ""
                path = f"{root}{scope}/{resource['name']}/{quote(wanted.name, safe='')}"
                return self.call("GET", path, unless=[*_ABSENT, HTTPStatus.BAD_REQUEST]) or {}
        return {}

    def everything(self) -> Mapping[Key, Stored]:
        """Every object of every kind, but for events. A kind that has not been written since is not listed again."""
        # Any write moves etcd's revision on, and a list's version is at least that.
        revision = int(self.call("GET", "/api/v1/namespaces", limit=1)["metadata"]["resourceVersion"])
        kinds, last = self._kinds(), self._last_reading
        written = None
        if kinds == list(last.lists) and not any(map(_has_own_storage, last.found.values())):
            if revision == last.revision:
                return last.found
            written = self._writes.between(last.revision, revision)
        if len(kinds) <= _MOST_WATCHES:
            self._writes.follow([_EVENTS, *(kind.collection for kind in kinds)], revision)
        stale = [kind for kind in kinds if written is None or kind.collection in written]
        with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
            listed = dict(zip(stale, pool.map(self._list, stale), strict=True))
        lists = {kind: listed[kind] if kind in listed else last.lists[kind] for kind in kinds}
        found = {stored.key: stored for each in lists.values() for stored in each}
        self._last_reading = _Reading(revision, lists, found)
        return found

    def _list(self, kind: _Kind) -> list[Stored]:
        items = self.read(kind.collection).get("items") or ()
        return [Stored(kind.plural, {**item, "apiVersion": kind.version, "kind": kind.name}) for item in items]

    def _kinds(self) -> list[_Kind]:
        """Each in the version that the server prefers, which it names first."""
        answers = (self._open("GET", path, None, {}, {"Accept": _ALL_KINDS_AT_ONCE}) for path in ("/api", "/apis"))
        kinds: dict[tuple[str, str], _Kind] = {}
        for group in (group for answer in answers for group in json.loads(answer.data)["items"]):
            name = group["metadata"].get("name", "")
            for version in group.get("versions", ()):
                for resource in version.get("resources", ()):
                    plural, prefix = resource["resource"], f"{name}/{version['version']}".lstrip("/")
                    if {"list", "delete"} <= set(resource.get("verbs") or ()) and plural not in _NEVER_READ:
                        kinds.setdefault((name, plural), _Kind(prefix, plural, resource["responseKind"]["kind"]))
        return list(kinds.values())

    def _open(
        self,
        method: str,
        path: str,
        body: object,
        query: Mapping[str, object],
        headers: Mapping[str, str] | None = None,
    ) -> Any:
        from kubernetes.client.exceptions import ApiException
        from urllib3.exceptions import HTTPError

        try:
            return self._plain.request(
                method,
                path,
                body,
                query_params=list(query.items()),
                content_type="application/merge-patch+json" if method == "PATCH" else "application/json",
                header_params={"Accept": "application/json", **(headers or {})},
                serialize=False,
                _request_timeout=_SECONDS + cast(int, query.get("timeoutSeconds", 0)),
            )
        except ApiException as error:
            raise ApiError(error.status or 0, _message(error.body) or str(error.reason)) from None
        except HTTPError as error:
            raise ApiError(0, str(error)) from None


def _has_own_storage(stored: Stored) -> bool:
    """Whether it adds an extension server, whose objects can change without etcd."""
    return stored.plural == "apiservices" and bool(stored.body.get("spec", {}).get("service"))


def _root(version: str) -> str:
    return f"/apis/{version}" if "/" in version else f"/api/{version}"


def _message(body: str | bytes | None) -> str:
    try:
        return str(json.loads(body or "")["message"])
    except (ValueError, KeyError, TypeError):
        return ""
