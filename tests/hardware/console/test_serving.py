import httpx
import pytest
from fastapi import APIRouter

from hardware.console.serving import serving
from pairlab.errors import UserError

SECRET = "open-sesame"


@pytest.fixture(scope="module")
def url():
    router = APIRouter()
    router.get("/")(lambda: "inside")
    router.post("/key")(lambda: "pressed")

    @router.post("/mistake")
    def mistake():
        raise UserError("Fix it so.")

    with serving(router, secret=SECRET) as port:
        yield f"http://127.0.0.1:{port}"


@pytest.fixture
def visitor(url):
    with httpx.Client(base_url=url, trust_env=False, follow_redirects=True) as client:
        yield client


@pytest.mark.parametrize("query", [{}, {"secret": ""}, {"secret": "wrong"}, {"secret": "é"}])
def test_without_the_secret_a_visitor_gets_only_the_locked_page(visitor, query):
    for reply in visitor.get("/", params=query), visitor.post("/key", params=query):
        assert reply.status_code == 401
        assert "needs its secret" in reply.text


def test_the_link_lets_a_browser_in_and_leaves_the_secret_out_of_the_address(visitor):
    reply = visitor.get("/", params={"secret": SECRET})
    assert reply.json() == "inside"
    assert SECRET not in str(reply.url)
    assert visitor.post("/key").json() == "pressed"


def test_a_page_of_another_origin_cannot_use_the_cookie(visitor, url):
    visitor.get("/", params={"secret": SECRET})
    assert visitor.post("/key", headers={"origin": "http://127.0.0.1:1"}).status_code == 403
    assert visitor.post("/key", headers={"origin": url}).status_code == 200


def test_a_mistake_comes_back_as_its_sentence(visitor):
    reply = visitor.post("/mistake", headers={"authorization": f"Bearer {SECRET}"})
    assert (reply.status_code, reply.text) == (409, "Fix it so.")
