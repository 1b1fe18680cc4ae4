import ipaddress
from datetime import UTC, datetime, timedelta

import av
import numpy as np
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from benchmarks.servers import MEDIAMTX, RtspServer

FPS = 10


def write_certificate(directory, name):
    """Write a self-signed certificate for `name`, a host name or an IP address, and its key."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    builder = x509.CertificateBuilder(
        subject, subject, key.public_key(), 1, now - timedelta(1), now + timedelta(1)
    )
    if name[0].isdigit():
        alternative_names = [x509.IPAddress(ipaddress.ip_address(name))]
        builder = builder.add_extension(x509.SubjectAlternativeName(alternative_names), False)
    paths, pem = (directory / f"{name}.crt", directory / f"{name}.key"), serialization.Encoding.PEM
    paths[0].write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem))
    paths[1].write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return paths


@pytest.fixture
def server(tmp_path, request):
    """An RTSP server. An indirect parameter is the name in its self-signed certificate."""
    if not MEDIAMTX:
        pytest.skip("mediamtx is not installed; .ci/run installs it from conda-forge")
    rng = np.random.default_rng(0)
    scene = rng.integers(60, 200, (12, 120, 3), np.uint8).repeat(8, 0).repeat(8, 1)
    with av.open(str(tmp_path / "loop.mp4"), "w") as video:
        stream = video.add_stream("libx264", FPS, {"g": "5", "preset": "ultrafast"})
        stream.cctx.height, stream.cctx.width = scene.shape[:2]
        for _ in range(2 * FPS):
            image = scene + rng.integers(0, 9, scene.shape, np.uint8)
            video.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        video.mux(stream.encode(None))
    tls_files = write_certificate(tmp_path, request.param) if hasattr(request, "param") else None
    (rtsp_server := RtspServer(tmp_path, [tmp_path / "loop.mp4"], tls_files)).start()
    yield rtsp_server
    rtsp_server.stop()
