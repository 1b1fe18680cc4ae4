"""Everything observed in one round, and the predicates on it that several modules share."""

from collections.abc import Iterable
from enum import Enum

from rounds.hand_state import HandState
from rounds.table_config import DEALER_ZONE, TableConfig
from rounds.wager_state import WagerState
from rounds.zone_status import ZoneStatus, count_cards, has_cards
from vision.profile.schema import ZoneKey


class Phase(Enum):
    BETTING = "betting"
    DEALT = "dealt"
    SHOWDOWN = "showdown"
    OVER = "over"


class RoundEvidence:
    def __init__(self, config: TableConfig) -> None:
        rules, chip_values = config.rules, config.profile.chip_values
        self.config, self.phase = config, Phase.BETTING
        self.is_same_round = True  # False from an interruption until the round is recognised
        self.is_manual = False  # started by an entry, so only an entry ends it
        self.is_deal_confirmed = False  # more than a burn card or a stray card has appeared
        self.has_decision = False  # a wager that locks at the showdown was placed after the deal
        self.dead_seats: set[int] = set()
        self.dealt_seats: set[int] = set()  # face-down cards were seen to arrive in the seat's box
        self.folded_seats: set[int] = set()  # the required wager went before the hand was shown
        # Without chips in the profile no amount can be read, so its spots are ignored.
        self.zones = {zone: ZoneStatus() for zone in config.zones if zone.for_cards or chip_values}
        self.hands = {
            zone: HandState(zone, config.get_hand_sizes(zone), rules.has_draws)
            for zone in config.zones
            if zone.for_cards
        }
        self.wagers = {
            zone: WagerState(zone, rules.get_wager_label(zone.holds), chip_values)
            for zone in self.zones
            if not zone.for_cards
        }
        self.seat_wagers = {
            seat: [self.wagers[zone] for zone in config.get_spots(seat) if chip_values]
            for seat in config.seats
        }
        # The seats that play each hand but the dealer's.
        self.hand_seats: dict[ZoneKey, list[int]] = {}
        for seat in config.seats:
            self.hand_seats.setdefault(config.get_hand_zone(seat), []).append(seat)

    def list_stakes(self, seats: Iterable[int]) -> list[WagerState]:
        """Return the wagers of `seats` that have an amount."""
        return [wager for seat in seats for wager in self.seat_wagers[seat] if wager.amount]

    def is_seat_cleared(self, seat: int) -> bool:
        """Whether the seat had wagers, and each has been seen removed."""
        stakes = self.list_stakes([seat])
        return bool(stakes) and all(wager.is_cleared for wager in stakes)

    def is_hand_resolved(self, zone: ZoneKey) -> bool:
        """Whether the player hand in `zone` is exposed, and has drawn all that it will."""
        hand, dealer, rules = self.hands[zone], self.hands[DEALER_ZONE], self.config.rules
        if not rules.has_draws:
            return bool(hand.cards)
        is_dealt = hand.is_readable and dealer.is_readable
        return is_dealt and rules.get_next_draw(dealer.names, hand.names) is None

    def is_awaiting_hand(self, zone: ZoneKey) -> bool:
        """Whether a wager that is still on the felt depends on the unexposed hand in `zone`."""
        stakes = self.list_stakes(self.hand_seats[zone])
        return not self.hands[zone].cards and any(not wager.is_cleared for wager in stakes)

    def list_player_zones(self) -> list[ZoneKey]:
        """Return the player hands of this round. A stray card in an unused box is not one."""
        return [
            zone
            for zone, seats in self.hand_seats.items()
            if zone.seat is None
            or self.list_stakes(seats)
            or len(self.hands[zone].cards) > 1
            or (self.zones[zone].was_dealt and not self.wagers)
        ]

    @property
    def is_dealer_hand_visible(self) -> bool:
        """Whether the dealer's exposed hand still lies there, which proves the round goes on."""
        status, hand = self.zones[DEALER_ZONE], self.hands[DEALER_ZONE]
        if status.is_after_gap or not (status.reading and status.reading.cards):
            return False
        is_same = bool(count_cards(status.reading.cards) & count_cards(hand.cards))
        return is_same and not hand.find_unexpected_cards(status.reading)

    @property
    def is_dealer_zone_empty(self) -> bool:
        status = self.zones[DEALER_ZONE]
        return status.is_empty and bool(status.reading and status.reading.is_unobstructed)

    @property
    def are_player_zones_empty(self) -> bool:
        """An occluded zone counts as empty unless cards show in it; a blind zone always does."""
        statuses = (self.zones[zone] for zone in self.list_player_zones())
        return not any(has_cards(status.reading) and not status.is_blind for status in statuses)

    @property
    def are_wagers_cleared(self) -> bool:
        stakes = self.list_stakes(self.config.seats)
        observed = [wager for wager in stakes if not self.zones[wager.zone].is_blind]
        return bool(observed) and all(wager.is_cleared for wager in observed)
