"""The acceptance test of a calibrated table: the test deal and the other checks."""

import hashlib
import json
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace

from calibration.chip_sampling import list_similarity_warnings
from calibration.coverage import CoverageGrade
from calibration.diagnosis import diagnose_zone
from calibration.image_quality import QualityMetric
from calibration.profile_draft import ProfileDraft
from engine.cards import format_card
from engine.money import format_amount
from models.runtime import list_checksums
from rounds.layout_template import build_trial_deal
from vision.monitoring.events import CameraStatusChanged
from vision.monitoring.table_processor import TableProcessor
from vision.profile.schema import Profile, Zone, ZoneKey
from vision.readings import ZoneReading
from vision.video.frame import Frame
from vision.zones.tracker import ZoneObservation, list_readable_zones

_MAX_SAMPLE_INTERVAL_S = 0.3
NOTHING = "nothing"
DECK_SUBJECT, DEALER_SUBJECT = "Deck", "Dealer in place"


@dataclass(frozen=True)
class AcceptanceCheck:
    subject: str
    finding: str
    passed: bool


def recall_failure(draft: ProfileDraft, subject: str) -> AcceptanceCheck | None:
    """An optional check that failed at the last save stays failed until it is done again."""
    finding = "It failed when it was last done. Do it again."
    return AcceptanceCheck(subject, finding, False) if subject in draft.failed_checks else None


def compute_zone_fingerprint(profile: Profile, zone: Zone) -> str:
    """Return a hash of all that affects how `zone` is read, which excludes rules and values."""
    camera = profile.cameras[zone.camera - 1].model_dump(include={"pose", "controls", "picture"})
    if zone.key.for_cards:
        objects: object = profile.deck and profile.deck.model_dump(), profile.sizes.card_mm
    else:
        chips = sorted(profile.chips, key=lambda chip: chip.key)
        sizes = profile.sizes.model_dump(exclude={"card_mm"})
        objects = [chip.model_dump(exclude={"value"}) for chip in chips], sizes
    inputs = zone.model_dump(), camera, objects, list_checksums()
    # A default can be an int where the same value from a file is a float.
    canonical = json.loads(json.dumps(inputs), parse_int=float)
    return hashlib.sha256(json.dumps(canonical, sort_keys=True).encode()).hexdigest()


class AcceptanceDeal:
    """Runs the live zone readers. A zone passes on a sure reading of its expected items.

    A zone whose fingerprint is in `earlier_passes` is not tested again.
    """

    def __init__(self, profile: Profile, earlier_passes: Container[str] = ()) -> None:
        self.profile = profile
        self._zones = {zone.key: zone for zone in list_readable_zones(profile)}
        self.expected_items = build_trial_deal(list(self._zones), profile.chip_values)
        self._fingerprints = {
            key: compute_zone_fingerprint(profile, zone) for key, zone in self._zones.items()
        }
        self.skipped_zones = frozenset(
            key for key, fingerprint in self._fingerprints.items() if fingerprint in earlier_passes
        )
        self.passed_zones = self.skipped_zones
        self.observed_text: dict[ZoneKey, str] = dict.fromkeys(self._zones, NOTHING)
        self.camera_faults: dict[int, str] = {}
        self.diagnoses: dict[ZoneKey, str] = {}
        self._processor, self._time_s, self._last_frame_s = TableProcessor(profile), 0.0, 0.0

    @property
    def passed_fingerprints(self) -> set[str]:
        return {self._fingerprints[key] for key in self.passed_zones}

    def process_frames(self, frames: Sequence[Frame]) -> None:
        # The wizard samples frames when it is idle, and a long pause is not a camera's fault.
        self._time_s += min(frames[0].time_s - self._last_frame_s, _MAX_SAMPLE_INTERVAL_S)
        self._last_frame_s = frames[0].time_s
        for frame in frames:
            for event in self._processor.process_frame(replace(frame, time_s=self._time_s)):
                if isinstance(event, CameraStatusChanged):
                    self.camera_faults[event.camera] = event.fault or ""
                elif isinstance(event, ZoneObservation) and event.reading:
                    self._evaluate_reading(event.zone, event.reading, frames)

    def _evaluate_reading(
        self, key: ZoneKey, reading: ZoneReading, frames: Sequence[Frame]
    ) -> None:
        if key in self.passed_zones:
            return
        items = [card.card or "joker" for card in reading.cards]
        items += [chip for stack in reading.stacks for chip in stack.chips]
        zone, expected = self._zones[key], self.expected_items[key]
        self.observed_text[key] = self.format_items(key, items) + ", unsure" * reading.is_uncertain
        self.diagnoses.pop(key, None)
        if sorted(items) == sorted(expected) and not reading.is_uncertain:
            self.passed_zones |= {key}
        elif not (reading.is_empty and reading.is_unobstructed):
            image = frames[zone.camera - 1].bgr
            self.diagnoses[key] = diagnose_zone(self.profile, zone, image, reading, expected)

    def format_items(self, key: ZoneKey, items: Sequence[str]) -> str:
        if key.for_cards:
            labels = [format_card(card) if card != "joker" else card for card in items]
            return " ".join(labels) or NOTHING
        values = self.profile.chip_values
        stacks = [
            f"{items.count(c)} {c} ({format_amount(values[c])} each)" for c in dict.fromkeys(items)
        ]
        return " + ".join(stacks) or NOTHING

    def _describe_result(self, key: ZoneKey) -> str:
        if key in self.skipped_zones:
            return "Passed earlier, and unchanged since."
        expected = self.format_items(key, self.expected_items[key])
        diagnosis = self.diagnoses.get(key, "")
        return f"Asked for {expected}; read {self.observed_text[key]}. {diagnosis}".strip()

    def get_checks(self) -> list[AcceptanceCheck]:
        return [
            AcceptanceCheck(
                f"Test deal, {key}", self._describe_result(key), key in self.passed_zones
            )
            for key in self.expected_items
        ]


def _check_dealer_position(draft: ProfileDraft) -> AcceptanceCheck | None:
    if not draft.obstruction_masks:
        return recall_failure(draft, DEALER_SUBJECT)
    hidden = [str(key) for key, zone in draft.assess_zones().items() if zone.hidden_fraction]
    return AcceptanceCheck(DEALER_SUBJECT, f"Hides {', '.join(hidden) or 'no zone'}.", not hidden)


def build_table_checks(
    draft: ProfileDraft, metrics: Sequence[Sequence[QualityMetric]], deck: AcceptanceCheck | None
) -> list[AcceptanceCheck]:
    """Return every check except the test deal. `metrics` has one list for each camera."""
    checks = [
        AcceptanceCheck(
            f"Camera {n}, {m.name.lower()}", f"{m.value_text}. {m.advice}".strip(), not m.advice
        )
        for n, camera_metrics in enumerate(metrics, 1)
        for m in camera_metrics
    ]
    if draft.rig and draft.rig.target_outlines_mm:
        finding = (
            f"{len(draft.rig.target_outlines_mm)} targets fit to {draft.rig.residual_px:.2f} px."
        )
        checks.append(AcceptanceCheck("Geometry", finding, True))
    similarity_warnings = list_similarity_warnings(draft.chips)
    if draft.chips:
        finding = " ".join(similarity_warnings) or "No two look alike."
        checks.append(AcceptanceCheck("Chips", finding, not similarity_warnings))
    checks += filter(None, (deck, _check_dealer_position(draft)))
    return checks + [
        AcceptanceCheck(
            f"Coverage, {key}",
            f"Camera {coverage.camera + 1}: {coverage.format_resolution(key)}. "
            f"{coverage.advice}".strip(),
            coverage.grade >= CoverageGrade.FAIR,
        )
        for key, coverage in draft.assess_zones().items()
        if draft.chips or key.for_cards
    ]
