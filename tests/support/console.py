"""An operator at the console: over HTTP as its page would be, or in a real browser."""

import re
import threading
import time
from contextlib import contextmanager, suppress
from html import unescape

import httpx
import psutil

from hardware.operator.address import console_links, console_secret
from hardware.operator.process import ENDED
from pairlab.store.folder import Study
from tests.support.studies import TINY, start, write_study
from tests.support.waiting import wait_until

OUT_OF_VIEW = """(all) => all.filter((one) => {
  const { left, top, right, bottom } = one.getBoundingClientRect();
  const topmost = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
  const inside = left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight;
  return scrollY || !inside || !one.contains(topmost);
}).map((one) => one.outerHTML)"""
TIMED_PRESS = """([key, until]) => new Promise((shown) => {
  const start = performance.now();
  const look = () => document.querySelector(`[data-key="${until}"]`) && shown(performance.now() - start);
  new MutationObserver(look).observe(document.getElementById("panel"), { childList: true, subtree: true });
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
})"""


def emulated_study(folder, emulator, text=TINY, **rig):
    """`text` with the emulator as its rig."""
    old = text[text.index("[rig]") : text.index("[targets]")]
    return write_study(folder, text.replace(old, emulator.rig_toml(**rig)))


@contextmanager
def sitting(*arguments, **options):
    """The command, once it has said where its console is. What it printed until then is in `opening`."""
    with start(*arguments, **options) as command:
        command.opening = ""
        while "Console:" not in command.opening:
            line = command.stdout.readline()
            assert line, command.opening
            command.opening += line
        try:
            yield command
        except BaseException:
            command.kill()
            kill_table(arguments[1])
            raise


def table_processes(folder):
    wanted = {"hardware.operator.process", str(folder.resolve())}
    return [one for one in psutil.process_iter(["cmdline"]) if wanted <= set(one.info["cmdline"] or ())]


def kill_table(folder):
    """The table's process that this test's own study started."""
    for process in table_processes(folder):
        process.kill()
    wait_until(lambda: not Study(folder).console_is_open())


class Operator:
    """Keeps the page in view for as long as `in_view` is true."""

    def __init__(self, folder):
        self.study, self.in_view, self.seen = Study(folder), True, set()
        headers = {"authorization": f"Bearer {console_secret(self.study)}"}
        self._http = httpx.Client(headers=headers, trust_env=False, timeout=60)
        self._showing = ""
        self._left = threading.Event()

    def __enter__(self):
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._left.set()

    def request(self, method, path, **options):
        return self._http.request(method, console_links(self.study)[0] + path, **options)

    def poll(self):
        with suppress(httpx.TransportError):
            reply = self.request("GET", "poll", params={"in_view": self.in_view})
            self.seen.add(reply.text)
            polled = reply.json()
            self._showing = polled["screen"]
            panel = polled["drawn"]["panel"] + polled["drawn"]["keys"]
            title = unescape(re.search(r"<h1.*?>(.*?)</h1>", panel)[1])
            return polled | {"title": title, "panel": panel, "keys": re.findall(r'data-key="(.*?)"', panel)}
        return None

    def wait_for(self, key):
        """The state once an unanswered screen offers `key`."""

        def offered():
            polled = self.poll()
            if not polled or polled["answered"]:
                return None
            assert key in polled["keys"] or polled["title"] != ENDED, polled["panel"]
            return key in polled["keys"] and polled

        return wait_until(offered)

    def wait_until(self, condition):
        """The first state of which `condition` holds."""
        return wait_until(lambda: (polled := self.poll()) and condition(polled) and polled)

    def press(self, key, screen=None, **details):
        """Whether it counted. Without `screen`, wait for one that offers the key."""
        body = {"screen": screen or self.wait_for(key)["screen"], "key": key, **details}
        reply = self.request("POST", "press", json=body)
        return reply.is_success and reply.json()

    def _watch(self):
        while not self._left.wait(0.1):
            with suppress(httpx.TransportError):
                self.request("GET", "poll", params={"in_view": self.in_view, "showing": self._showing})


class Page:
    """The console in a browser."""

    def __init__(self, browser, folder, **context):
        study = Study(folder)
        with Operator(folder) as probe:
            wait_until(probe.poll)
        self.page = browser.new_page(**{"viewport": {"width": 1280, "height": 800}} | context)
        self.page.set_default_timeout(120_000)
        self.errors = []
        self.page.on("pageerror", self.errors.append)
        self.page.goto(f"{console_links(study)[0]}?secret={console_secret(study)}")

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        self.page.context.close()
        assert failure or not self.errors, self.errors

    def wait_for(self, key):
        """Until the key is offered, and has lit up."""
        self.page.locator(f'body.ready #panel:not(.answered) [data-key="{key}"]').wait_for()

    def reads(self, text, where="body"):
        self.page.locator(where).get_by_text(text).locator("visible=true").first.wait_for()

    def stream(self, presses, *, gap, since=None):
        """Keys, and taps at (x, y), `gap` seconds apart by their own times, however busy the machine is."""
        wire, at = self.page.context.new_cdp_session(self.page), since or time.time() - gap
        for press in presses:
            at += gap
            time.sleep(max(0, at - time.time()))
            if isinstance(press, str):
                text = {"text": press} if len(press) == 1 else {}
                for event in {"type": "keyDown", **text}, {"type": "keyUp"}:
                    wire.send("Input.dispatchKeyEvent", event | {"key": press, "timestamp": at})
            else:
                tap = {"x": press[0], "y": press[1], "button": "left", "clickCount": 1, "timestamp": at}
                for kind in "mousePressed", "mouseReleased":
                    wire.send("Input.dispatchMouseEvent", tap | {"type": kind})
            yield
        wire.detach()

    def assert_in_view(self, selector):
        """Whole, without scrolling, and with nothing on top."""
        assert self.page.locator(selector).locator("visible=true").count(), selector
        hidden = self.page.locator(selector).locator("visible=true").evaluate_all(OUT_OF_VIEW)
        assert not hidden, hidden

    def fits_a_phone(self):
        """Upright and on its side, the image, the keys and Stop need no scrolling."""
        before = self.page.viewport_size
        self.page.locator("#view > img[src]").wait_for()
        for width, height in (360, 560), (375, 553), (740, 340):
            self.page.set_viewport_size({"width": width, "height": height})
            self.assert_in_view("#view, #stop, [data-key], h1, .ends b, #remark, #alarm")
            assert self.page.locator("#view").bounding_box()["height"] >= 85
        self.page.set_viewport_size(before)

    def on_page(self, emulator, position):
        """Where the page shows a point of the emulated table."""
        box = self.page.locator("#view").bounding_box()
        shares = (emulator.pixel_of("top", *position) + 0.5) / emulator.sizes["top"][::-1]
        return shares * (box["width"], box["height"]) + (box["x"], box["y"])

    def centre_of(self, key):
        box = self.page.locator(f'[data-key="{key}"]').bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def hit(self, shortcut, key):
        """Press `shortcut` on the keyboard once `key` is offered, and wait until the screen has gone."""
        self.wait_for(key)
        self.answer(lambda: self.page.keyboard.press(shortcut))

    def click(self, key):
        self.wait_for(key)
        self.answer(self.page.locator(f'[data-key="{key}"]').click)

    def seconds_from(self, shortcut, *, until):
        """By the page's own clock, from pressing `shortcut` until the key `until` is on the screen."""
        self.page.locator("body.ready").wait_for()
        return self.page.evaluate(TIMED_PRESS, [shortcut, until]) / 1000

    def answer(self, action):
        self.page.locator("body.ready").wait_for()
        screen = self.page.locator("#panel").get_attribute("data-screen")
        action()
        self.page.locator(f'#panel:not([data-screen="{screen}"])').wait_for()
