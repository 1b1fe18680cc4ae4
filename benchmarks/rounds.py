"""Simulated rounds through the pipeline, scored against the simulator's ground truth."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

from engine.registry import SHIPPED_RULES, load_rules
from engine.round_json import Record
from rounds.pipeline import iterate_rounds
from rounds.table_config import TableConfig
from simulator.rigs import DEFAULT_MOUNTING, MOUNTINGS
from simulator.session import SimulatedSession
from vision.profile.schema import Profile

_NO_ROUND: Record = {"dealer": [], "seats": [], "alerts": []}


def _get_comparable_result(round_: Record, seat: Record) -> tuple[object, ...]:
    money = (
        {wager: Decimal(amount) for wager, amount in seat[part].items()}
        for part in ("wagers", "net")
    )
    return sorted(round_["dealer"]), sorted(seat["cards"]), *money


def _compute_overlap_s(a: Record, b: Record) -> float:
    return float(min(a["end_s"], b["end_s"]) - max(a["start_s"], b["start_s"]))


def _score_round(truth: Record, match: Record) -> tuple[Counter[str], list[str]]:
    """Return the counts for one round, and a line for each difference."""
    counts, lines = Counter[str](), []
    seats = {seat["seat"]: seat for seat in match["seats"]}
    for true_seat in truth["seats"]:
        name = f"seat {true_seat['seat']}"
        if (seat := seats.pop(true_seat["seat"], None)) is None:
            counts.update(seats=1, missing_seats=1)
            lines.append(f"{name} MISSING")
            continue
        results = _get_comparable_result(truth, true_seat), _get_comparable_result(match, seat)
        differences = [pair for pair in zip(*results, strict=True) if pair[0] != pair[1]]
        right, sure = not differences, seat["sure"]
        counts.update(seats=1, right=right, sure=sure, sure_and_wrong=sure and not right)
        if not (sure and right):
            lines.append(f"{name} {'WRONG' if sure else seat['doubt']} {differences or ''}")
    lines += [f"seat {n} INVENTED{' WRONG' * seat['sure']}" for n, seat in seats.items()]
    staged, raised = ({(a["kind"], a["seat"]) for a in r["alerts"]} for r in (truth, match))
    if staged != raised:
        lines.append(f"staged {staged or 'nothing'}, raised {match['alerts']}")
    counts.update(f"staged {kind}" for kind, _ in staged)
    counts.update(f"caught {kind}" for kind, _ in staged & raised)
    counts.update(
        sure_and_wrong=sum(seat["sure"] for seat in seats.values()),
        rounds_without_a_tap=counts["sure"] == counts["seats"] and not seats,
        false_alerts=len(raised - staged),
    )
    return counts, lines


def score_rounds(truths: list[Record], found: list[Record], explain: bool = False) -> Counter[str]:
    """A missed seat counts as unsure, and an invented sure one as wrong.

    Of two rounds that were merged into one record, one counts as lost.
    """
    counts, unmatched = Counter(rounds=len(truths), lost_rounds=0), list(found)
    for truth in truths:
        match = max(unmatched, key=partial(_compute_overlap_s, truth), default=None)
        if match and _compute_overlap_s(match, truth) > 0:
            unmatched.remove(match)
        else:
            match = _NO_ROUND
            counts.update(lost_rounds=1)
        round_counts, lines = _score_round(truth, match)
        counts.update(round_counts)
        if explain and lines:
            span = f"{truth['start_s']:.0f}-{truth['end_s']:.0f} s"
            print(f"round {truth['id']}", span, *truth.get("irregular", ()))
            print(*(f"  {line}" for line in (["LOST"] if match is _NO_ROUND else lines)), sep="\n")
    if explain:
        for round_ in unmatched:
            print(f"INVENTED round at {round_['start_s']:.0f}-{round_['end_s']:.0f} s")
    counts.update(
        invented_rounds=len(unmatched),
        sure_and_wrong=sum(seat["sure"] for round_ in unmatched for seat in round_["seats"]),
    )
    return counts


def play_unencoded(
    name: str,
    rounds: int,
    seed: int,
    fps: int,
    cheats: bool | Sequence[str] = False,
    **session_options: Any,
) -> tuple[list[Record], list[Record]]:
    rules, truths = load_rules(SHIPPED_RULES[name]), list[Record]()
    session = SimulatedSession(rules, seed, cheats, **session_options)
    config = TableConfig(Profile.model_validate(session.build_profile_settings(name)), rules)
    reports = iterate_rounds(config, session.stream_frames(rounds, fps, truths.append))
    return truths, [report.to_record(rules) for report in reports]


def play_through_commands(
    name: str, rounds: int, seed: int, fps: int, cheats: bool = False, irregular: bool = False
) -> tuple[list[Record], list[Record]]:
    def run_feltsight(*arguments: object) -> str:
        command = [sys.executable, "-m", "feltsight", *map(str, arguments)]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        options = ["--rules", name, "--rounds", rounds, "--seed", seed, "--fps", fps]
        flags = ["--cheats"] * cheats + ["--irregular"] * irregular
        run_feltsight("simulate", directory, *options, *flags)
        videos = sorted(directory.glob("*.mp4"))
        found = run_feltsight("audit", *videos, "--table", directory / "table.toml", "--json")
        truths = (directory / "truth.jsonl").read_text()
    return list(map(json.loads, truths.splitlines())), list(map(json.loads, found.splitlines()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    rule_names = list(SHIPPED_RULES)
    parser.add_argument("--rules", nargs="+", default=rule_names, choices=rule_names)
    parser.add_argument(
        "--seeds",
        nargs="+",
        type=int,
        required=True,
        help="each seed is another table, deck and light",
    )
    parser.add_argument("--rounds", type=int, default=5, help="for each seed")
    parser.add_argument("--fps", type=int, default=30)
    parser.add_argument("--unencoded", action="store_true", help="skip H.264 and the commands")
    parser.add_argument(
        "--explain", action="store_true", help="list each seat that is not sure and right"
    )
    parser.add_argument(
        "--cheats",
        nargs="*",
        metavar="KIND",
        help="stage each kind of alert in turn; naming kinds implies --unencoded",
    )
    parser.add_argument("--irregular", action="store_true", help="stage irregular events")
    parser.add_argument(
        "--full-table", action="store_true", help="six players; implies --unencoded"
    )
    parser.add_argument("--mounting", choices=list(MOUNTINGS), help="implies --unencoded")
    args = parser.parse_args()
    cheats = args.cheats or args.cheats is not None
    play = (
        partial(
            play_unencoded,
            cheats=cheats,
            irregular=args.irregular,
            full_table=args.full_table,
            mounting=MOUNTINGS.get(args.mounting, DEFAULT_MOUNTING),
        )
        if args.unencoded or args.full_table or args.cheats or args.mounting
        else partial(play_through_commands, cheats=bool(cheats), irregular=args.irregular)
    )
    for name in args.rules:
        total = Counter[str]()
        for seed in args.seeds:
            total.update(score_rounds(*play(name, args.rounds, seed, args.fps), args.explain))
            so_far = {key: int(count) for key, count in total.items()}
            print(json.dumps({"rules": name, "up_to_seed": seed} | so_far), flush=True)


if __name__ == "__main__":
    main()
