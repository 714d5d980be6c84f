"""The secret that a policy server and its robot share: one file with a key and its certificate.

Each end presents that certificate in mutual TLS, which LeRobot's transport speaks, and trusts no other.
"""

import json
import os
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from ipaddress import ip_address
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory

from filelock import FileLock

from pairlab.errors import UserError
from pairlab.files import replace_durably
from pairlab.machine import LOOPBACK

USUAL_FOLDER, SECRET_FILE = "~/.pairlab", "policy-secret.pem"


def secret_path() -> Path:
    """Not in the machine's own folder: the nodes of a cluster share one, so that it is copied only once."""
    return Path(os.environ.get("PAIRLAB_HOME", USUAL_FOLDER), SECRET_FILE).expanduser().absolute()


def make_secret() -> Path:
    """One that exists is kept."""
    path = secret_path()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            with NamedTemporaryFile(dir=path.parent, delete=False) as private:
                private.write(_key_and_certificate())
            replace_durably(Path(private.name), path)
    return checked_secret()


def checked_secret() -> Path:
    path = secret_path()
    if set(str(path)) & set("#;?"):
        raise UserError(
            f"LeRobot's transport cannot read {path}. Set PAIRLAB_HOME to a path without #, ; or ?."
        )
    if not path.is_file():
        raise UserError(
            f"A served policy needs its server's secret in {path}. Copy it from the GPU machine, with the "
            "command that `pairlab serve-policy` prints."
        )
    if os.name == "posix" and path.stat().st_mode & 0o077:
        raise UserError(
            f"Other users can read or change {path}. Run `chmod 600` on it. If one may have done so, "
            "delete it on both machines, and `pairlab serve-policy` makes a new one."
        )
    try:
        _context(path)
    except ssl.SSLError:
        raise UserError(
            f"{path} is damaged. Copy it again from the other machine, or delete it on both, and "
            "`pairlab serve-policy` makes a new one."
        ) from None
    return path


@contextmanager
def zenoh_settings() -> Iterator[str]:
    """A file for either end's transport to open with. It names the secret, and does not hold it."""
    parts = "listen_private_key", "listen_certificate", "connect_private_key", "connect_certificate"
    tls: dict[str, object] = dict.fromkeys(("root_ca_certificate", *parts), str(checked_secret()))
    # Zenoh's client also trusts the public authorities. None of them may certify the loopback address,
    # so it is the check of the name that shuts their customers out.
    tls |= {"enable_mtls": True, "verify_name_on_connect": True}
    with TemporaryDirectory() as folder:
        settings = Path(folder, "zenoh.json5")
        settings.write_text(json.dumps({"transport": {"link": {"protocols": ["tls"], "tls": tls}}}))
        yield str(settings)


def has_another_secret(port: int, *, seconds: float) -> bool:
    """For the message after a failure, as the transport does not say why it could not connect."""
    try:
        with socket.create_connection((LOOPBACK, port), seconds) as line:
            _context(secret_path()).wrap_socket(line, server_hostname=LOOPBACK).close()
    except OSError as failure:
        return isinstance(failure, ssl.SSLCertVerificationError)
    return False


def _context(secret: Path) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_cert_chain(secret, password="")
    context.load_verify_locations(secret)
    return context


def _key_and_certificate() -> bytes:
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "pairlab policy server")])
    certificate = (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(datetime(1970, 1, 1, tzinfo=UTC))  # a robot's clock may be anywhere
        .not_valid_after(datetime(9999, 12, 31, tzinfo=UTC))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address(LOOPBACK))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return private + certificate.public_bytes(pem)
