"""HTTP clients: what they download, and the APIs whose writes matter."""

from collections.abc import Sequence

from hookcheck.effects.commands.kubectl import NODE_LABELS
from hookcheck.effects.commands.options import Options, Style, Syntax
from hookcheck.effects.commands.outcomes import Outcomes, unseen
from hookcheck.effects.commands.readings import parsed_by
from hookcheck.model.effect import Change, Hazard, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar, Output
from hookcheck.model.holes import Hole, is_known

_CURL_BODY = "-d --data --data-binary --data-raw --data-ascii --data-urlencode --json -F --form -T --upload-file"
_CURL = Syntax(
    f"""
    {_CURL_BODY} -X --request -o --output --output-dir --url -H --header -u --user -A --user-agent -e --referer -b
    --cookie -c --cookie-jar -E --cert --key --cacert --capath -x --proxy --noproxy -m --max-time --connect-timeout
    --retry -U --retry-delay --retry-max-time -w --write-out -K --config -C --continue-at -D --dump-header -r --range -z
    --time-cond --unix-socket --resolve --proto --limit-rate --max-redirs --interface --proxy-user --oauth2-bearer -y -Y
    """,
    """
    -s --silent -S --show-error -f --fail --fail-with-body -L --location -k --insecure -O --remote-name
    --remote-name-all -J -G --get -I --head -i --include -v --verbose -q -g -n -N -R -# --progress-bar
    --no-progress-meter --compressed --create-dirs --tlsv1.2 --tlsv1.3 --http1.1 --http2 --retry-connrefused
    --retry-all-errors -V
    """,
    style=Style.EXACT,
)
_WGET_BODY = "--post-data --post-file --body-data --body-file"
_WGET = Syntax(
    f"""
    {_WGET_BODY} --method -O --output-document -P --directory-prefix -o --output-file -a --append-output --header -T
    --timeout -t --tries -w --wait --waitretry --user --password -U --user-agent -e --execute -i --input-file -n -l -A
    -R --ca-certificate --certificate --private-key --progress --limit-rate --secure-protocol
    """,
    """
    -q --quiet -v --verbose --no-verbose -c --continue -N --timestamping --no-clobber -r --recursive -m --mirror -S -b
    -x --spider --no-check-certificate --show-progress --https-only --retry-connrefused --content-disposition -L -k -p
    -V
    """,
)
_MKE_PATHS = ("/api/ucp/config", "/api/config/", "/api/nodes/certs", "/api/upgrade", "/enzi/v0/config")
_DOWNLOAD = Output(Hole.UNKNOWN.named("download") + "\n")


def _request(command: Command, method: str, urls: Sequence[str], body: str) -> Outcomes:
    if method.upper() in ("GET", "HEAD", "OPTIONS"):
        return
    if body == "@-":
        body = command.stdin or body
    for url in urls:
        if any(path in url for path in _MKE_PATHS):
            yield Change(Verb.CHANGE, Resource.MKE, "the MKE configuration") if is_known(method) else unseen(command)
        elif "/api/v1/nodes/" in url:
            if "labels" in body:
                yield NODE_LABELS
            elif body.startswith("@") or not is_known(body):
                yield unseen(command)


def _saved(directory: str | None, name: str) -> str:
    return f"{directory.rstrip('/')}/{name}" if directory and not name.startswith("/") else name


def _remote_name(url: str) -> str:
    return url.partition("?")[0].rpartition("/")[2] or "index.html"


@parsed_by(_CURL)
def _curl(command: Command, options: Options) -> Outcomes:
    urls = [*options.operands, *options.values("--url")]
    bodies = options.values(*_CURL_BODY.split())
    method = options.value("-X", "--request") or ("POST" if bodies and not options.has("-G", "--get") else "GET")
    yield from _request(command, method, urls, " ".join(bodies))
    files = [file for file in options.values("-o", "--output") if file != "-"]
    if options.has("-O", "--remote-name", "--remote-name-all"):
        files.extend(map(_remote_name, urls))
    for file in files:
        if file != "/dev/null":
            yield Change(Verb.WRITE, Resource.FILE, _saved(options.value("--output-dir"), file))
    if not files and not options.has("-w", "--write-out"):
        yield _DOWNLOAD


@parsed_by(_WGET)
def _wget(command: Command, options: Options) -> Outcomes:
    bodies = options.values(*_WGET_BODY.split())
    method = options.value("--method") or ("POST" if bodies else "GET")
    yield from _request(command, method, options.operands, " ".join(bodies))
    file = options.value("-O", "--output-document")
    if file == "-":
        yield _DOWNLOAD
    elif file == "/dev/null" or options.has("--spider"):
        return
    elif file:
        yield Change(Verb.WRITE, Resource.FILE, file)
    else:
        reuses = "c" in options.values("-n") or options.has(
            "-N", "--timestamping", "-c", "--continue", "--no-clobber", "-r", "--recursive", "-m", "--mirror"
        )
        hazard = None if reuses else Hazard("saves another copy, with .1 after its name", certain=False)
        for url in options.operands:
            path = _saved(options.value("-P", "--directory-prefix"), _remote_name(url))
            yield Change(Verb.CREATE, Resource.FILE, path, hazard=hazard)


GRAMMARS: dict[str, CommandGrammar] = {"curl": _curl, "wget": _wget}
