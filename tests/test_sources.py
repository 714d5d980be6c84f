import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from pairlab.errors import UserError
from pairlab.sources import WEIGHTS, described, fetch

COMMIT = "a" * 40


@pytest.fixture
def refusing_hub(tmp_path, monkeypatch):
    """A Hub on loopback that refuses a repo with the error code that is its name. Gives the paths asked."""
    asked = []

    class Refuse(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            code = self.path.split("lab/")[1].split("/")[0].split("?")[0]
            self.send_response(403 if code == "GatedRepo" else 404)
            self.send_header("X-Error-Code", code)
            self.send_header("Content-Length", "0")
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Refuse) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        yield asked
        server.shutdown()


def test_a_gated_repo_says_where_to_accept_its_terms(refusing_hub):
    with pytest.raises(UserError, match=r"Accept its terms at https://huggingface\.co/lab/GatedRepo"):
        fetch("lab/GatedRepo", [WEIGHTS], WEIGHTS)


def test_an_unknown_repo_says_to_check_its_name(refusing_hub):
    with pytest.raises(UserError, match="Check the name"):
        fetch("lab/RepoNotFound", [WEIGHTS], WEIGHTS)


def test_a_copy_on_this_machine_opens_no_connection(refusing_hub, tmp_path):
    repo = tmp_path / "models--lab--GatedRepo"
    (repo / "snapshots" / COMMIT).mkdir(parents=True)
    (repo / "snapshots" / COMMIT / "model.safetensors").touch()
    (repo / "refs").mkdir()
    (repo / "refs" / "main").write_text(COMMIT)
    assert described("lab/GatedRepo") == f"lab/GatedRepo@{COMMIT}"
    assert refusing_hub == []
