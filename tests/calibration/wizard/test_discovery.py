"""ONVIF discovery, against a mock camera on the loopback interface only."""

import base64
import hashlib
import re
import socketserver
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from onvif import ONVIFDiscovery

from calibration import camera_discovery
from calibration.wizard import discovery_dialog

LOOPBACK = "127.0.0.1"
PASSWORD = "p@ss/word"
ENVELOPE = """<?xml version="1.0"?><s:Envelope xmlns:s="http://www.w3.org/2003/05/soap-envelope"
xmlns:d="http://schemas.xmlsoap.org/ws/2005/04/discovery" xmlns:t="http://www.onvif.org/ver10/schema"
xmlns:m="http://www.onvif.org/ver10/media/wsdl" xmlns:v="http://www.onvif.org/ver10/device/wsdl">
<s:Body>{}</s:Body></s:Envelope>"""
PROBE_MATCH = """<d:ProbeMatches><d:ProbeMatch>
<d:Scopes>onvif://www.onvif.org/name/Pit%203 onvif://www.onvif.org/hardware/X1</d:Scopes>
<d:XAddrs>http://127.0.0.1:{}/onvif/device_service</d:XAddrs></d:ProbeMatch></d:ProbeMatches>"""
MEDIA_PROFILE = """<m:Profiles token="{0}"><t:Name>{0}</t:Name>
<t:VideoEncoderConfiguration token="e"><t:Name>e</t:Name><t:UseCount>1</t:UseCount>
<t:Encoding>H264</t:Encoding><t:Resolution><t:Width>{1}</t:Width><t:Height>{1}</t:Height>
</t:Resolution></t:VideoEncoderConfiguration></m:Profiles>"""
FAULT = """<s:Fault><s:Code><s:Value>s:Sender</s:Value></s:Code>
<s:Reason><s:Text>Not authorized</s:Text></s:Reason></s:Fault>"""


def has_valid_digest(request):
    fields = dict(re.findall(r":(Password|Nonce|Created)\b[^>]*>([^<]+)<", request))
    secret = (
        base64.b64decode(fields.get("Nonce", "")) + (fields.get("Created", "") + PASSWORD).encode()
    )
    return fields.get("Password") == base64.b64encode(hashlib.sha1(secret).digest()).decode()


class SoapHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.requests.append(request)
        if not has_valid_digest(request):
            body = FAULT
        elif "GetProfiles" in request:
            profiles = MEDIA_PROFILE.format("sub", 640) + MEDIA_PROFILE.format("main", 1920)
            body = f"<m:GetProfilesResponse>{profiles}</m:GetProfilesResponse>"
        elif token := re.search(r"ProfileToken>(\w+)<", request):
            uri = f"<t:Uri>rtsp://192.0.2.1:8554/{token[1]}</t:Uri>"
            body = (
                f"<m:GetStreamUriResponse><m:MediaUri>{uri}</m:MediaUri></m:GetStreamUriResponse>"
            )
        else:
            body = "<v:GetServicesResponse/>"
        self.send_response(400 if body == FAULT else 200)
        self.end_headers()
        self.wfile.write(ENVELOPE.format(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def mock_camera(monkeypatch):
    """Returns the list of the probes and SOAP requests that the camera has received."""
    soap_server = HTTPServer((LOOPBACK, 0), SoapHandler)
    soap_server.requests = []

    def answer_probe(request, address, _server):
        soap_server.requests.append(request[0].decode())
        for reply in (
            "<damaged reply",
            ENVELOPE.format(PROBE_MATCH.format(soap_server.server_port)),
        ):
            request[1].sendto(reply.encode(), address)

    probe_server = socketserver.UDPServer((LOOPBACK, 0), answer_probe)
    monkeypatch.setattr(ONVIFDiscovery, "WS_DISCOVERY_ADDRESS_IPV4", LOOPBACK)
    monkeypatch.setattr(ONVIFDiscovery, "WS_DISCOVERY_PORT", probe_server.server_address[1])
    monkeypatch.setattr(discovery_dialog, "list_local_addresses", lambda: [LOOPBACK])
    monkeypatch.setattr(camera_discovery, "PROBE_TIMEOUT_S", 0.5)
    monkeypatch.setenv("no_proxy", LOOPBACK)
    for server in (soap_server, probe_server):
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    yield soap_server.requests
    for server in (soap_server, probe_server):
        server.shutdown()
        server.server_close()


def test_camera_is_discovered_on_request_and_added(user, mock_camera):
    wizard = user.open_wizard(open_stream=lambda cameras: (frame for frame in ()))
    user.qtbot.wait(50)
    assert mock_camera == []
    user.click_button("Find cameras")
    dialog = wizard.findChild(discovery_dialog.DiscoveryDialog)
    user.wait_until(lambda: dialog.camera_table.rows == [[LOOPBACK, "Pit 3 X1"]])
    assert len(mock_camera) == 1
    dialog.user_field.setText("admin")
    dialog.password_field.setText("wrong")
    user.click_button("Add this camera")
    user.wait_until(lambda: "Check the user name" in dialog.status_label.text())
    dialog.password_field.setText(PASSWORD)
    user.click_button("Add this camera")
    user.wait_until(lambda: user.page.draft.cameras)
    assert user.page.draft.cameras[0].source == "rtsp://admin:p%40ss%2Fword@127.0.0.1:8554/main"
