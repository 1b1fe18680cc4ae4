"""Finds ONVIF cameras on the local networks, and asks one for its stream's address.

Nothing here runs unless the technician asks for it.
"""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from onvif import CacheMode, ONVIFClient, ONVIFDiscovery, ONVIFOperationException

from engine.errors import InputError

PROBE_TIMEOUT_S = 3.0
_REQUEST_TIMEOUT_S = 5
_STREAM_SETUP = {"Stream": "RTP-Unicast", "Transport": {"Protocol": "RTSP"}}


@dataclass(frozen=True, order=True)
class NetworkCamera:
    host: str
    port: int
    uses_https: bool
    name: str


class _ProbeOnlyDiscovery(ONVIFDiscovery):  # type: ignore[misc]
    def _process_device(self, discovered_devices: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """The library would now connect to every device. Only the chosen one is contacted."""
        return discovered_devices


def _get_device_name(scopes: Sequence[str]) -> str:
    """Return the name and model from scopes such as onvif://www.onvif.org/hardware/X1."""
    values = dict(urlsplit(scope).path.strip("/").partition("/")[::2] for scope in scopes)
    return " ".join(dict.fromkeys(unquote(values[k]) for k in ("name", "hardware") if k in values))


def discover_cameras(local_addresses: Sequence[str]) -> list[NetworkCamera]:
    """Send one WS-Discovery probe from each of this PC's IPv4 `local_addresses`."""

    def probe_network(address: str) -> list[dict[str, Any]]:
        return list(_ProbeOnlyDiscovery(PROBE_TIMEOUT_S, address).discover())

    with ThreadPoolExecutor() as executor:
        devices = [
            device for found in executor.map(probe_network, local_addresses) for device in found
        ]
    return sorted(
        {
            NetworkCamera(d["host"], d["port"], d["use_https"], _get_device_name(d["scopes"]))
            for d in devices
        }
    )


def _count_pixels(media_profile: Any) -> int:
    encoder = media_profile.VideoEncoderConfiguration
    return int(encoder.Resolution.Width * encoder.Resolution.Height) if encoder else 0


def _request_stream_uri(camera: NetworkCamera, user: str, password: str, use_digest: bool) -> str:
    client = ONVIFClient(
        camera.host,
        camera.port,
        user or None,
        password or None,
        http_digest=use_digest,
        timeout=_REQUEST_TIMEOUT_S,
        cache=CacheMode.NONE,
        use_https=camera.uses_https,
        verify_ssl=True,
    )
    media = client.media()
    if not (profiles := media.GetProfiles()):
        raise InputError(f"{camera.host} offers no video stream.")
    token = max(profiles, key=_count_pixels).token
    return str(media.GetStreamUri(StreamSetup=_STREAM_SETUP, ProfileToken=token).Uri)


def get_stream_url(camera: NetworkCamera, user: str, password: str) -> str:
    """Return the URL, with credentials, of the camera's stream of the highest resolution."""
    # The library takes a proxy from the environment, which must not see a camera's password.
    os.environ["no_proxy"] = f"{os.environ.get('no_proxy', '')},{camera.host}".lstrip(",")
    # Cameras accept WS-Security, HTTP digest authentication, or both.
    for use_digest in (False, True):
        try:
            parts = urlsplit(_request_stream_uri(camera, user, password, use_digest))
            break
        except ONVIFOperationException:
            continue
    else:
        raise InputError(
            f"{camera.host} did not give its stream's address. Check the user name and password, "
            "and that ONVIF is enabled for that user; or type the rtsp:// address."
        )
    if parts.scheme not in ("rtsp", "rtsps"):
        raise InputError(f"{camera.host} offers no RTSP stream.")
    # The password goes only to the device that was chosen, whatever host its reply names.
    host = f"[{camera.host}]" if ":" in camera.host else camera.host
    credentials = f"{quote(user, safe='')}:{quote(password, safe='')}@" if user else ""
    port = f":{parts.port}" if parts.port else ""
    return parts._replace(netloc=f"{credentials}{host}{port}").geturl()
