"""The HTML report of a table's acceptance test."""

import base64
import html
from collections.abc import Sequence
from datetime import datetime

import cv2

from calibration.acceptance import AcceptanceCheck
from calibration.profile_draft import ProfileDraft
from vision.geometry import Array


def render_report(
    draft: ProfileDraft, checks: Sequence[AcceptanceCheck], camera_images: Sequence[Array]
) -> str:
    """Return a self-contained HTML page that lists the failed checks first."""
    failed_count = sum(not check.passed for check in checks)
    summary = (
        f"FAIL: {failed_count} of {len(checks)} checks"
        if failed_count
        else f"PASS: all {len(checks)} checks"
    )
    rows = "\n".join(
        f"<tr class={'pass' if check.passed else 'fail'}><th>{'Pass' if check.passed else 'Fail'}"
        f"<td>{html.escape(check.subject)}<td>{html.escape(check.finding)}"
        for check in sorted(checks, key=lambda check: check.passed)
    )
    image_tags = "\n".join(
        f'<img alt="Camera {n}" src="data:image/jpeg;base64,{_encode_jpeg(image)}">'
        for n, image in enumerate(camera_images, 1)
    )
    name = html.escape(draft.name)
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Acceptance report: {name}</title>
<style>
body {{ font: 15px sans-serif; max-width: 60em; margin: 2em auto }} img {{ width: 48% }}
td, th {{ text-align: left; padding: .25em .8em .25em 0; border-top: 1px solid #ddd }}
h2.pass, .pass th {{ color: #07702f }} h2.fail, .fail th {{ color: #b80f1f }}
</style>
<h1>Acceptance report: {name}</h1>
<h2 class={"fail" if failed_count else "pass"}>{summary}</h2>
<p>{html.escape(draft.rules.name)}, {datetime.now().astimezone():%Y-%m-%d %H:%M %Z}</p>
{image_tags}
<table>
{rows}
</table>
"""


def _encode_jpeg(image: Array) -> str:
    scale = min(1, 960 / image.shape[1])
    downscaled = cv2.resize(image, None, None, scale, scale, cv2.INTER_AREA)
    return base64.b64encode(cv2.imencode(".jpg", downscaled)[1].tobytes()).decode()
