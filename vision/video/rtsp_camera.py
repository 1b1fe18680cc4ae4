"""Frames from an RTSP camera, with certificate verification for `rtsps://`."""

import socket
import ssl
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import av
from cryptography import x509

from engine.errors import InputError
from vision.profile.schema import Camera
from vision.video.camera_secrets import resolve_secret_reference
from vision.video.decoding import VideoSink, decode_frames
from vision.video.frame import Frames

NETWORK_TIMEOUT_S = 3.0
_RTSPS_PORT = 322
_RTSP_OPTIONS = {
    "rtsp_transport": "tcp",
    "allowed_media_types": "video",
    "analyzeduration": "200000",
    "fpsprobesize": "0",
}


def resolve_certificate_path(camera: Camera, profile_directory: Path) -> Camera:
    """Return `camera` with its `certificate`, which is relative to the profile, made absolute."""
    if not camera.certificate:
        return camera
    path = (profile_directory / camera.certificate).absolute()
    return camera.model_copy(update={"certificate": str(path)})


def _get_address(url: str) -> tuple[str, int]:
    parts = urlsplit(url)
    return parts.hostname or "", parts.port or _RTSPS_PORT


def _get_subject_name(certificate: x509.Certificate) -> str:
    """Return the name that a TLS client matches against the host."""
    names: list[object] = []
    with suppress(x509.ExtensionNotFound):
        extension = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName)
        names += extension.value.get_values_for_type(x509.DNSName)
        names += extension.value.get_values_for_type(x509.IPAddress)
    common_names = certificate.subject.get_attributes_for_oid(x509.NameOID.COMMON_NAME)
    return str([*names, *(name.value for name in common_names), ""][0])


def _build_tls_options(url: str, certificate_path: Path) -> dict[str, str]:
    """Trust the certificates in the PEM file at `certificate_path`, and no others."""
    try:
        trusted = x509.load_pem_x509_certificates(certificate_path.read_bytes())
    except OSError as error:
        raise InputError(f"its certificate {certificate_path}: {error.strerror}") from error
    except ValueError as error:
        raise InputError(f"its certificate {certificate_path} is not a PEM file") from error
    options = {"tls_verify": "1", "ca_file": str(certificate_path)}
    # A factory certificate seldom names the camera's address. If the file holds that very
    # certificate, it identifies the camera whatever its name. FFmpeg reports connection errors.
    with suppress(OSError, ValueError):
        pem = ssl.get_server_certificate(_get_address(url), timeout=NETWORK_TIMEOUT_S)
        if (presented := x509.load_pem_x509_certificate(pem.encode())) in trusted:
            options["verifyhost"] = _get_subject_name(presented)
    return options


def _find_certificate_error(url: str, certificate_path: str | None) -> str | None:
    """Repeat the TLS handshake to learn why it failed: FFmpeg reports only an I/O error."""
    try:
        address = _get_address(url)
        context = ssl.create_default_context(cafile=certificate_path)
        context.verify_flags = ssl.VERIFY_DEFAULT
        with (
            socket.create_connection(address, NETWORK_TIMEOUT_S) as connection,
            context.wrap_socket(connection, server_hostname=address[0]),
        ):
            return None
    except ssl.SSLCertVerificationError as error:
        return (
            f"its TLS certificate is not trusted: {error.verify_message.rstrip('.')}. "
            "Name its certificate or CA file as the camera's `certificate` in the profile"
        )
    except OSError, ValueError:
        return None


def read_rtsp_frames(
    camera_index: int, camera: Camera, get_time_s: Callable[[], float], sink: VideoSink | None
) -> Frames:
    scheme, _, rest = resolve_secret_reference(camera.source or "").partition(":")
    url, is_tls = f"{scheme.lower()}:{rest}", scheme.lower() == "rtsps"
    options = dict(_RTSP_OPTIONS)
    if is_tls and camera.certificate:
        options |= _build_tls_options(url, Path(camera.certificate))
    try:
        container = av.open(url, options=options, timeout=NETWORK_TIMEOUT_S)
    except av.error.OSError:
        if is_tls and (message := _find_certificate_error(url, camera.certificate)):
            raise InputError(message) from None
        raise
    with container:
        if container.streams.video:
            yield from decode_frames(container, camera_index, lambda _: get_time_s(), sink)
