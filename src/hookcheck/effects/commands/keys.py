"""Keys, certificates and passwords, which come out differently each time."""

from itertools import pairwise

from hookcheck.effects.commands.options import Options, Style, Syntax, go_flags
from hookcheck.effects.commands.outcomes import Outcomes, another, created, exists, random_output, written
from hookcheck.effects.commands.readings import parsed_by
from hookcheck.effects.commands.streams import derived, read_input
from hookcheck.effects.commands.subcommands import configures, deletes, subcommands
from hookcheck.model.effect import Change, Hazard, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar, Output
from hookcheck.model.holes import Hole, is_known

_RANDOM_OPENSSL = frozenset({"rand", "genrsa", "genpkey", "gendsa", "dhparam", "dsaparam", "ca"})
_GPG = Syntax(
    """
    -o --output --homedir --keyring --keyserver -r --recipient -u --local-user --passphrase --passphrase-file
    --passphrase-fd --pinentry-mode --default-key --trust-model --cipher-algo --keyserver-options --import-options
    --export-options --status-fd
    """,
    """
    --yes --batch --no-tty -q --quiet -v --verbose -a --armor --dearmor --enarmor --import --export -d --decrypt
    -e --encrypt -s --sign -b --detach-sign --clearsign -c --symmetric --verify --recv-keys --recv-key --gen-key
    --generate-key --full-gen-key --full-generate-key --quick-gen-key --quick-generate-key --gen-random -k --list-keys
    -K --list-secret-keys --fingerprint --with-colons --no-default-keyring --show-keys -n --dry-run --no
    """,
)
_GPG_GENERATORS = "--gen-key --generate-key --full-gen-key --full-generate-key"
_MAKES_NO_KEY = "-y -l -F -e -i -A -L -p -s -H -B -c -r -Q -Y -k"
_SSH_KEYGEN = Syntax(
    "-a -b -C -D -E -F -f -I -J -j -K -M -m -N -n -O -P -R -r -s -t -V -w -Y -Z -z",
    "-A -B -c -e -g -H -h -i -k -L -l -p -Q -q -U -u -v -y -o",
)


@parsed_by(_GPG)
def _gpg(command: Command, options: Options) -> Outcomes:
    if options.has("-n", "--dry-run"):
        return
    if (output := options.value("-o", "--output") or "-") != "-":
        asks = Hazard("stops to ask whether to replace the file", fails=True)
        yield written(output, hazard=None if options.has("--yes") or output == "/dev/null" else asks)
    if options.has(*_GPG_GENERATORS.split()):
        yield created("gpg-key/new", another("key"))
    elif options.has("--quick-gen-key", "--quick-generate-key"):
        yield created(f"gpg-key/{options.operand(0)}", another("key") if options.has("--yes") else exists("the key"))
    elif options.has("--gen-random"):
        yield random_output("gpg")


@parsed_by(_SSH_KEYGEN)
def _ssh_keygen(command: Command, options: Options) -> Outcomes:
    if options.has("-R"):
        yield Change(Verb.EDIT, Resource.FILE, options.value("-f") or "~/.ssh/known_hosts", "")
    elif not options.has(*_MAKES_NO_KEY.split()):
        path = options.value("-f") or f"~/.ssh/id_{options.value('-t') or 'rsa'}"
        if (command.stdin or "").strip().lower() in ("n", "no"):
            yield Change(Verb.CREATE, Resource.FILE, path)
        else:
            yield written(path, hazard=Hazard("stops to ask about the key that exists, or replaces it"))


def _openssl(command: Command) -> Outcomes:
    action, *words = command.args or ("",)
    # Its options are whole words, with one dash or two, and a value may follow `=`.
    spelt = [part for word in words for part in _openssl_option(word)]
    values = dict(pairwise([*spelt, ""]))
    random = (
        action in _RANDOM_OPENSSL
        or (action == "passwd" and "-salt" not in values)
        or (action == "pkcs12" and "-export" in values)
        or (action == "req" and "-new" in values and "-keyout" in values and "-key" not in values)
        or not values.keys().isdisjoint({"-genkey", "-newkey", "-x509", "-req", "-signkey"})
    )
    result = Hole.VOLATILE.named(f"openssl_{action}") if random else derived("openssl", read_input(command, ()))
    if not random and is_known(command.stdin or ""):
        result = Hole.PROBED.named("openssl")
    if "-keyout" in values and "-key" not in values:
        yield written(values["-keyout"], Hole.VOLATILE.named("openssl_key"))
    yield written(values["-out"], result) if "-out" in values else Output(result + "\n")


def _openssl_option(word: str) -> list[str]:
    if not word.startswith("-"):
        return [word]
    return ("-" + word.lstrip("-")).split("=", 1)


@parsed_by(go_flags("-f", "--bare --stdout --json"))
def _cfssljson(command: Command, options: Options) -> Outcomes:
    content = derived("cfssljson", read_input(command, options.values("-f")))
    if options.enabled("--stdout", "--json"):
        yield Output(content + "\n")
    else:
        yield written(f"{options.operand(0) or 'cert'}.pem", content)


@parsed_by(Syntax("-C -r", "-c -n -b -i -m -B -d -s -p -D -v"))
def _htpasswd(command: Command, options: Options) -> Outcomes:
    is_salted = not options.has("-s", "-p", "-D", "-v")
    entry = (Hole.VOLATILE if is_salted else Hole.UNKNOWN).named("htpasswd")
    if options.has("-n"):
        yield Output(entry + "\n")
    elif options.operands and not options.has("-v"):
        yield Change(Verb.WRITE if options.has("-c") else Verb.EDIT, Resource.FILE, options.operand(0), entry)


def _keytool(command: Command) -> Outcomes:
    values = dict(pairwise([*command.args, ""]))
    name = f"keystore-entry/{values.get('-alias', 'mykey')}"
    if not values.keys().isdisjoint({"-import", "-importcert", "-genkey", "-genkeypair", "-genseckey"}):
        yield created(name, exists("the alias"))
    elif "-delete" in values:
        yield from deletes("keystore-entry")(command, Options([], (values.get("-alias", "mykey"),)))
    elif "-list" not in values:
        yield from configures(command, Options([], ()))


@parsed_by(Syntax("-S --salt -m --method -R --rounds -P --password-fd", "-s --stdin"))
def _mkpasswd(command: Command, options: Options) -> Outcomes:
    if options.has("-S", "--salt") or len(options.operands) > 1:
        yield Output(derived("mkpasswd", "".join(command.args) + (command.stdin or "")) + "\n")
    else:
        yield random_output("mkpasswd")


@parsed_by(Syntax("-o --output", "-y", style=Style.GO))
def _age_keygen(command: Command, options: Options) -> Outcomes:
    if options.has("-y"):
        return
    if path := options.value("-o", "--output"):
        yield written(path, hazard=exists("the file"))
    else:
        yield random_output("age_key")


GRAMMARS: dict[str, CommandGrammar] = {
    **dict.fromkeys(("gpg", "gpg2"), _gpg),
    "age-keygen": _age_keygen,
    "cfssl": subcommands(
        go_flags(
            "--ca --ca-key --config --profile --hostname --cn --remote --label --loglevel --cert --key --csr --domain",
            "--initca --renewca",
        ),
        {
            "gencert|genkey|sign|selfsign|gencrl": random_output("cfssl"),
            "version|certinfo|info|bundle|print-defaults|scan|gencsr": None,
        },
    ),
    "cfssljson": _cfssljson,
    "htpasswd": _htpasswd,
    "keytool": _keytool,
    "mkpasswd": _mkpasswd,
    "openssl": _openssl,
    "ssh-keygen": _ssh_keygen,
    "wg": subcommands(
        Syntax(),
        {
            "genkey|genpsk": random_output("wg_key"),
            "pubkey": lambda command, _: [Output(derived("wg", read_input(command, ())) + "\n")],
            "set|setconf|addconf|syncconf": Change(Verb.CHANGE, Resource.NETWORK, "a WireGuard interface"),
            "show|showconf": None,
        },
    ),
}
