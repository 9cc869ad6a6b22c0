"""Mocks of the two services that cannot be run, on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from qgis.PyQt.QtCore import QBuffer
from qgis.PyQt.QtGui import QColor, QImage

WEST, SOUTH = 2.35, 48.85
DEGREES_A_METRE = (1 / 73_400, 1 / 111_200)
AREA = f"{WEST - 0.001},{WEST + 0.004},{SOUTH - 0.001},{SOUTH + 0.001} [EPSG:4326]"


def place(east, north=0):
    return [WEST + east * DEGREES_A_METRE[0], SOUTH + north * DEGREES_A_METRE[1]]


def jpeg():
    picture, file = QImage(64, 32, QImage.Format.Format_RGB32), QBuffer()
    picture.fill(QColor("green"))
    picture.save(file, "JPEG")
    return file.data().data()


def stac_item(sequence, number, lonlat, day, href, angle=None, zone="Z"):
    return {
        "id": f"{sequence}-{number}",
        "collection": sequence,
        "geometry": {"type": "Point", "coordinates": lonlat},
        "providers": [{"name": "=Zoë"}],
        "links": [{"rel": "via", "instance_name": "ign"}],
        "assets": {"sd": {"href": href}, "hd": {"href": f"{href}?hd"}},
        "properties": {
            "datetime": f"{day}T09:{number // 60:02}:{number % 60:02}{zone}",
            "license": "etalab-2.0",
            "pers:interior_orientation": {"field_of_view": angle} if angle else {},
        },
    }


class Handler(BaseHTTPRequestHandler):
    """Searches ignore dates and are cut at the limit, as the federated catalogue's are."""

    def do_GET(self):
        server, (*_, path, query, _) = self.server, urlsplit(self.path)
        server.requests.append((self.path, self.headers["Authorization"]))
        status, headers, body = 200, {}, server.files.get(path, server.picture)
        if trouble := server.troubles.get(path):
            status, headers, body = trouble.pop(0)
        elif path.endswith(("/search", "/images")):
            asked = dict(parse_qsl(query))
            west, south, east, north = map(float, asked["bbox"].split(","))
            places = (record["geometry"]["coordinates"] for record in server.records)
            inside = [west <= x <= east and south <= y <= north for x, y in places]
            found = [record for record, is_in in zip(server.records, inside) if is_in]
            key = "features" if path.endswith("/search") else "data"
            body = json.dumps({key: found[: int(asked["limit"])], "links": []}).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.address = f"http://127.0.0.1:{server.server_port}"
        server.records, server.requests, server.troubles, server.files = [], [], {}, {}
        server.picture = jpeg()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
