"""The lines of sshd_config, for a node that has no sshd to judge them."""

import re

from hookcheck.model.errors import nearest

_FLAGS = """
AllowAgentForwarding ChallengeResponseAuthentication DebianBanner DisableForwarding ExposeAuthInfo GSSAPIAuthentication
GSSAPICleanupCredentials GSSAPIKeyExchange GSSAPIStoreCredentialsOnRekey GSSAPIStrictAcceptorCheck
HostbasedAuthentication HostbasedUsesNameFromPacketOnly IgnoreUserKnownHosts KbdInteractiveAuthentication
KerberosAuthentication KerberosOrLocalPasswd KerberosTicketCleanup PasswordAuthentication PermitEmptyPasswords PermitTTY
PermitUserRC PrintLastLog PrintMotd PubkeyAuthentication RefuseConnection StreamLocalBindUnlink StrictModes TCPKeepAlive
UseDNS UsePAM X11Forwarding X11UseLocalhost
"""
_NUMBERS = "ClientAliveCountMax MaxAuthTries MaxSessions Port RequiredRSASize X11DisplayOffset"
# Also those that sshd has given up, and only warns of.
_OTHERS = """
AcceptEnv AllowGroups AllowUsers AuthenticationMethods AuthorizedKeysCommand AuthorizedKeysCommandUser
AuthorizedKeysFile AuthorizedPrincipalsCommand AuthorizedPrincipalsCommandUser AuthorizedPrincipalsFile Banner
CASignatureAlgorithms ChannelTimeout ChrootDirectory Ciphers DenyGroups DenyUsers FingerprintHash ForceCommand
GSSAPIKexAlgorithms HostbasedAcceptedAlgorithms HostbasedAcceptedKeyTypes HostCertificate HostKey HostKeyAgent
HostKeyAlgorithms Include IPQoS KexAlgorithms ListenAddress LogVerbose MACs Match MaxStartups ModuliFile PAMServiceName
PermitListen PermitOpen PermitUserEnvironment PerSourceMaxStartups PerSourceNetBlockSize PerSourcePenalties
PerSourcePenaltyExemptList PidFile PubkeyAcceptedAlgorithms PubkeyAcceptedKeyTypes PubkeyAuthOptions RDomain RekeyLimit
RevokedKeys SecurityKeyProvider SetEnv SshdAuthPath SshdSessionPath StreamLocalBindMask Subsystem SyslogFacility
TrustedUserCAKeys UnusedConnectionTimeout VersionAddendum XAuthLocation
AFSTokenPassing AuthorizedKeysFile2 CheckMail DSAAuthentication GSSAPICleanupCreds GSSAPIUseSessionCredCache
GSSUseSessionCCache HostDSAKey KeepAlive KerberosGetAFSToken KerberosTGTPassing KeyRegenerationInterval
PAMAuthenticationViaKbdInt PermitBlacklistedKeys Protocol ReverseMappingCheck RhostsAuthentication
RhostsRSAAuthentication RSAAuthentication ServerKeyBits SKeyAuthentication UseLogin UsePrivilegeSeparation
VerifyReverseMapping
"""
_VALUES = {
    **dict.fromkeys(_OTHERS.split(), r".+"),
    **dict.fromkeys(_FLAGS.split(), r"yes|no"),
    **dict.fromkeys(_NUMBERS.split(), r"\d+"),
    **dict.fromkeys(("ClientAliveInterval", "LoginGraceTime"), r"(?:\d+[smhdw]?)+|none"),
    **dict.fromkeys(("AllowTcpForwarding", "AllowStreamLocalForwarding"), r"yes|no|all|local|remote"),
    "AddressFamily": r"any|inet6?",
    "Compression": r"yes|no|delayed",
    "GatewayPorts": r"yes|no|clientspecified",
    "IgnoreRhosts": r"yes|no|shosts-only",
    "LogLevel": r"quiet|fatal|error|info|verbose|debug[123]?",
    "PermitRootLogin": r"yes|no|prohibit-password|without-password|forced-commands-only",
    "PermitTunnel": r"yes|no|point-to-point|ethernet",
}
_SPELLINGS = {keyword.lower(): keyword for keyword in _VALUES}


def complaint(line: str) -> str | None:
    word, *rest = re.split(r"\s*=\s*|\s+", re.sub(r"\s#.*", "", line).strip(), maxsplit=1)
    if not (keyword := _SPELLINGS.get(word.lower())):
        near = nearest(word, _VALUES)
        return f"has the option `{word}`, which sshd refuses" + (f" (did you mean `{near}`?)" if near else "")
    if not re.fullmatch(_VALUES[keyword], "".join(rest).strip('"'), re.IGNORECASE):
        return f"gives `{keyword}` a value that sshd refuses"
    return None
