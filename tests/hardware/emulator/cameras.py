"""Webcams as MJPEG streams on loopback. Boxes are painted back to front, which is cheap at any size."""

import itertools
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import cv2
import mujoco
import numpy as np

from hardware.robots.sim.camera import FIELD_OF_VIEW, VIEWS

CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))
cv2.setNumThreads(1)


def project(view, size, points):
    """The (column, row) at which the camera sees each of `points`, given in metres."""
    height, width = size
    eye, target = map(np.array, VIEWS[view])
    forward = (target - eye) / np.linalg.norm(target - eye)
    right = np.cross(forward, (0, 0, 1))
    right /= np.linalg.norm(right)
    seen = (np.asarray(points) - eye) @ np.array([right, np.cross(forward, right), forward]).T
    focal = height / 2 / np.tan(np.radians(FIELD_OF_VIEW) / 2)
    return focal * seen[..., :2] / seen[..., 2:] + ((width - 1) / 2, (height - 1) / 2)


class Camera:
    def __init__(self, view, size):
        self.view, self.size = view, size
        self.fps, self.shift, self.fault = 30, (0, 0), None
        grain = np.random.default_rng(list(view.encode())).integers(160, 225, (24, 32, 1), dtype=np.uint8)
        self._table = cv2.resize(grain.repeat(3, axis=2), size[::-1], interpolation=cv2.INTER_CUBIC)
        self._painted, self._image = None, None

    def jpeg(self, boxes, count):
        corners, colours = boxes
        if (scene := (corners.round(4).tobytes(), self.shift)) != self._painted:
            self._image, self._painted = self._paint(corners, colours), scene
        self._image[:8, :8] = count * 16 % 256  # a sensor's noise: no two frames in a row are the same
        return cv2.imencode(".jpg", self._image, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()

    def _paint(self, corners, colours):
        image = self._table.copy()
        outlines = np.round(16 * project(self.view, self.size, corners)).astype(np.int32)
        for box in np.argsort(-np.linalg.norm(corners.mean(axis=1) - VIEWS[self.view][0], axis=1)):
            cv2.fillConvexPoly(image, cv2.convexHull(outlines[box]), colours[box], shift=4)
        return np.roll(image, self.shift, axis=(1, 0)) if any(self.shift) else image


def boxes_of(scene):
    """The corners and the BGR colour of each box in the scene."""
    model, data = scene.model, scene.data
    boxes = model.geom_type == mujoco.mjtGeom.mjGEOM_BOX
    turns = data.geom_xmat[boxes].reshape(-1, 3, 3).transpose(0, 2, 1)
    corners = data.geom_xpos[boxes, None] + (CORNERS * model.geom_size[boxes, None]) @ turns
    return corners, (255 * model.geom_rgba[boxes, 2::-1]).tolist()


def serve_cameras(cameras, boxes):
    """Serve `cameras[NAME]` at /NAME, and return the port. `boxes()` gives the scene as it is now."""

    class Stream(BaseHTTPRequestHandler):
        disable_nagle_algorithm = True

        def do_GET(self):
            name = self.path[1:]
            if name not in cameras or cameras[name].fault == "unplugged":
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            due, jpeg = time.monotonic(), b""
            for count in itertools.count():
                camera = cameras[name]
                if camera.fault == "unplugged":
                    return None
                if camera.fault != "frozen" or not jpeg:
                    jpeg = camera.jpeg(boxes(), count)
                head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
                if camera.fault != "stalled":
                    self.wfile.write(head + jpeg + b"\r\n")
                due = max(due + 1 / camera.fps, time.monotonic() - 0.2)
                time.sleep(max(0, due - time.monotonic()))
            return None

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        def handle_error(self, *_):
            """A viewer that leaves breaks its pipe."""

    server = Server(("127.0.0.1", 0), Stream)
    Thread(target=server.serve_forever, daemon=True).start()
    return server.server_port
