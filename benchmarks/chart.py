"""Charts how often a hand is sure against the index's height and the camera's angle."""

import argparse
from collections import Counter
from pathlib import Path

from benchmarks.zones import iterate_hand_trials, run_trials

_HEIGHTS_PX = 12, 14, 16, 18, 22, 30
_ELEVATIONS_DEG = {25: "#c2410c", 40: "#a16207", 60: "#15803d", 85: "#1d4ed8"}
_PER_TABLE = 10


def _to_x(height_px: float) -> float:
    return 60 + (height_px - _HEIGHTS_PX[0]) * 500 / (_HEIGHTS_PX[-1] - _HEIGHTS_PX[0])


def _to_y(percent: float) -> float:
    return 290 - 2.5 * percent


def _make_text(x: float, y: float, text: object, attributes: str = 'text-anchor="middle"') -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{text}</text>'


def _make_svg(tallies: dict[tuple[int, int], Counter[str]]) -> str:
    parts = [
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 600 340" font-size="13" '
        'font-family="sans-serif"><rect width="600" height="340" fill="#fff"/>',
        _make_text(310, 22, "Seven-card hands that are sure and right (simulated)"),
        _make_text(310, 330, "Index height as pictured, in pixels"),
        *(_make_text(_to_x(height), 308, height) for height in _HEIGHTS_PX),
    ]
    for percent in range(0, 101, 25):
        parts.append(f'<path d="M60 {_to_y(percent)}h500" stroke="#ddd"/>')
        parts.append(_make_text(52, _to_y(percent) + 4, f"{percent}%", 'text-anchor="end"'))
    for row, (elevation, colour) in enumerate(_ELEVATIONS_DEG.items()):
        cells = [(height, tallies[height, elevation]) for height in _HEIGHTS_PX]
        points = [
            (_to_x(height), _to_y(100 * (cell["sure"] - cell["sure_and_wrong"]) / cell["count"]))
            for height, cell in cells
        ]
        path = " ".join(f"{x:.0f},{y:.1f}" for x, y in points)
        parts.append(f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += [f'<circle cx="{x:.0f}" cy="{y:.1f}" r="3" fill="{colour}"/>' for x, y in points]
        label = f"Camera {elevation}° above the felt"
        parts.append(_make_text(385, 185 + 18 * row, label, f'fill="{colour}"'))
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("svg", type=Path)
    parser.add_argument("--count", type=int, default=100, help="hands at each point")
    parser.add_argument("--seed", type=int, required=True)
    args, tallies = parser.parse_args(), {}
    for height in _HEIGHTS_PX:
        for angle in _ELEVATIONS_DEG:
            spans = (height, height), (angle, angle)
            tally = run_trials(
                iterate_hand_trials, range(args.count), args.seed, *spans, _PER_TABLE
            )["spread"]
            print(height, angle, dict(tally), flush=True)
            tallies[height, angle] = tally
    args.svg.write_text(_make_svg(tallies), "utf-8")


if __name__ == "__main__":
    main()
