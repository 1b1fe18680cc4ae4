"""`feltsight calibrate`."""

import json
import re
import sys
from pathlib import Path

from calibration.automatic import calibrate_from_videos
from calibration.profile_store import AuditLogger
from calibration.rig_plan_output import build_plan_record, describe_plan, encode_coverage_plot
from calibration.rig_planner import CameraSpec, PlanningInput, plan_rig
from engine.errors import InputError
from engine.registry import load_rules, resolve_rules_path
from engine.settings_files import write_atomic


def run_auto(
    videos: list[Path], layout: Path, output_path: Path, as_json: bool, log: AuditLogger
) -> None:
    if output_path.is_dir() or not output_path.parent.is_dir():
        raise InputError(f"{output_path}: give a file name in an existing directory")
    if output_path.exists() and any(
        path.exists() and output_path.samefile(path) for path in videos
    ):
        raise InputError(
            f"{output_path}: this is one of the videos; give another name for the profile"
        )
    result = calibrate_from_videos(videos, layout, output_path)
    draft, rig = result.draft, result.draft.rig
    assert rig
    metrics = {
        "marks": len(rig.target_outlines_mm),
        "misfit_px": round(rig.residual_px, 3),
        "print_misfit_mm": result.print_residual_mm and round(result.print_residual_mm, 2),
    }
    draft.save_to_file(output_path, {"by": "auto"} | metrics, log)
    zones = [
        key._asdict()
        | {
            "camera": coverage.camera + 1,
            "px": round(coverage.px, 1),
            "grade": coverage.grade.name.lower(),
        }
        for key, coverage in draft.assess_zones().items()
    ]
    if as_json:
        print(
            json.dumps(
                {"table": str(output_path), **metrics, "zones": zones, "warnings": result.warnings}
            )
        )
        return
    for warning in result.warnings:
        print(f"feltsight: {warning}", file=sys.stderr)
    print(
        f"Measured {len(rig.cameras)} camera(s) from {len(rig.target_outlines_mm)} targets, "
        f"which fit to {rig.residual_px:.2f} px."
    )
    if result.print_residual_mm is not None:
        print(f"The zones lie within {result.print_residual_mm:.1f} mm RMS of the felt's print.")
    print(f"Wrote {output_path}")


def show_wizard(table: Path | None, sources: list[str], log: AuditLogger) -> None:
    from calibration.wizard.window import run_wizard

    run_wizard(table, sources, log)


def run_plan(
    rules_name: str,
    felt_size: str,
    ceiling_mm: int | None,
    table_height_mm: int,
    cameras: list[str],
    plot_path: Path | None,
    as_json: bool,
) -> None:
    """Print the mounts and lenses for a table, and write its coverage plot to `plot_path`."""
    if not (size := re.fullmatch(r"(\d{1,5})[x×](\d{1,5})", felt_size.lower())) or not ceiling_mm:
        raise InputError("--plan needs --felt-mm WIDTHxDEPTH, such as 1800x900, and --ceiling-mm")
    if plot_path and plot_path.suffix.lower() != ".png":
        raise InputError(f"{plot_path}: with --plan, -o names the coverage plot; end it in .png")
    plan = plan_rig(
        PlanningInput(
            load_rules(resolve_rules_path(rules_name)),
            (int(size[1]), int(size[2])),
            ceiling_mm,
            [CameraSpec.parse_text(text) for text in cameras or ["1920x1080"] * 2],
            table_height_mm,
        )
    )
    if plot_path:
        write_atomic(plot_path, encode_coverage_plot(plan))
    print(json.dumps(build_plan_record(plan)) if as_json else "\n".join(describe_plan(plan)))
