import socket
import threading
from contextlib import closing, contextmanager

import pytest

from pairlab.errors import UserError
from pairlab.policies.secret import checked_secret, make_secret


@pytest.fixture
def become(monkeypatch, tmp_path):
    """Act as another user, or on another computer, each with a home of their own."""

    def become(name):
        monkeypatch.setenv("PAIRLAB_HOME", str(tmp_path / f"{name} é"))

    become("owner")
    return become


@contextmanager
def serving(checkpoint):
    from pairlab.policies.policy import load_policy
    from pairlab.policies.server import policy_server

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = policy_server(load_policy(checkpoint), ["walrus"], port=port, image=(96, 128))
    thread = threading.Thread(target=server.serve, daemon=True)
    thread.start()
    try:
        yield port
    finally:
        server.stop()
        thread.join()


def test_the_secret_is_made_once_and_for_its_owner_alone(become):
    with pytest.raises(UserError, match=r"policy-secret\.pem\. Copy it from the GPU machine"):
        checked_secret()
    path = make_secret()
    first = path.read_bytes()
    assert (make_secret().read_bytes(), path.stat().st_mode & 0o777) == (first, 0o600)
    path.chmod(0o644)
    with pytest.raises(UserError, match="chmod 600"):
        checked_secret()
    path.chmod(0o600)
    path.write_bytes(first[:300])
    with pytest.raises(UserError, match="damaged"):
        checked_secret()
    become("a;b")
    with pytest.raises(UserError, match="Set PAIRLAB_HOME"):
        make_secret()


@pytest.mark.slow
def test_a_robot_uses_only_the_server_whose_secret_it_has(become, stock_checkpoints, monkeypatch, capfd):
    from pairlab.policies.remote import RemotePolicy

    secret = make_secret().read_text()
    with serving(stock_checkpoints["walrus"]) as port:
        become("robot")
        own = make_secret()
        with monkeypatch.context() as hurried, pytest.raises(UserError, match="does not have the secret"):
            hurried.setattr("pairlab.policies.remote.SECONDS_TO_CONNECT", 2.0)
            RemotePolicy(port)
        own.write_text(secret)
        with closing(RemotePolicy(port)) as policy:
            assert policy.checkpoint_ids == ["walrus"]
    assert secret.splitlines()[1] not in "".join(capfd.readouterr())


@pytest.mark.slow
def test_a_server_answers_no_client_without_its_secret(become, stock_checkpoints, tmp_path):
    """Each of these trusts the server, so that it is the server which refuses."""
    import json

    from lerobot.inference import RemoteInferenceConfig
    from lerobot.remote_inference import RemoteClient

    def connect(protocol, **tls):
        settings = tmp_path / "zenoh.json5"
        settings.write_text(json.dumps({"transport": {"link": {"tls": {"root_ca_certificate": ours} | tls}}}))
        config = RemoteInferenceConfig(
            endpoint=f"{protocol}/127.0.0.1:{port}",
            zenoh_config_path=str(settings),
            deployment="pairlab",
            semantics="pairlab",
            handshake_timeout_s=5 if ours in tls.values() else 1,
        )
        RemoteClient.connect(config).close()

    def showing(secret):
        return {"enable_mtls": True, "connect_certificate": secret, "connect_private_key": secret}

    ours = str(make_secret())
    with serving(stock_checkpoints["walrus"]) as port:
        become("colleague")
        for protocol, tls in ("tcp", {}), ("tls", {}), ("tls", showing(str(make_secret()))):
            with pytest.raises((ConnectionError, TimeoutError)):
                connect(protocol, **tls)
        connect("tls", **showing(ours))
