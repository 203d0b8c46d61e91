"""Fetches pinned files from a Python index. `pip download` would run a source archive's setup.py on this machine."""

import base64
import hashlib
import http.client
import ssl
import urllib.request
from dataclasses import dataclass
from html.parser import HTMLParser
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from hookcheck.drivers.images.mirrors import PythonIndex, without_credentials
from hookcheck.model.errors import RuntimeUnavailableError

_REMEDY = "Check the network, or set PIP_INDEX_URL to an index that has this file."


@dataclass(frozen=True, slots=True)
class Pinned:
    project: str
    filename: str
    sha256: str


def download(file: Pinned, index: PythonIndex) -> bytes:
    where = without_credentials(index.url)
    try:
        page_url, page = _get(f"{where.rstrip('/')}/{file.project}/", index)
        links = _Links()
        links.feed(page.decode(errors="replace"))
        targets = (urldefrag(urljoin(page_url, link)).url for link in links.found)
        url = next((url for url in targets if unquote(urlsplit(url).path).endswith(f"/{file.filename}")), None)
        if url is None:
            raise RuntimeUnavailableError(f"{where} does not list {file.filename}.", _REMEDY)
        _, content = _get(url, index)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise RuntimeUnavailableError(f"Cannot download {file.filename} from {where}: {error}.", _REMEDY) from error
    if hashlib.sha256(content).hexdigest() != file.sha256:
        raise RuntimeUnavailableError(f"{file.filename} from {where} does not have the published checksum.", _REMEDY)
    return content


def _get(url: str, index: PythonIndex) -> tuple[str, bytes]:
    request = urllib.request.Request(url, headers={"Accept": "text/html, */*;q=0.1", "User-Agent": "hookcheck"})
    home = urlsplit(index.url)
    if home.username and urlsplit(url)[:2] == urlsplit(without_credentials(index.url))[:2]:
        login = base64.b64encode(f"{unquote(home.username)}:{unquote(home.password or '')}".encode()).decode()
        request.add_unredirected_header("Authorization", f"Basic {login}")
    context = ssl.create_default_context(cafile=index.certificates)
    with urllib.request.urlopen(request, timeout=120, context=context) as response:
        return response.url, response.read()


class _Links(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "a" and (target := dict(attrs).get("href")):
            self.found.append(target)
