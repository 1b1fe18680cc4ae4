"""The centre's staff list reaches each PC encrypted to that PC's device key."""

import json
import logging

from sqlalchemy import Connection, select

from engine.errors import InputError
from ledger.chain import Body
from ledger.database import upsert_rows
from ledger.device_key import DeviceKey, encrypt_for_device
from ledger.users import compute_fingerprint
from service.floor.central_schema import device_keys, staff_lists

log = logging.getLogger(__name__)


def publish_staff_lists(connection: Connection, user_rows: list[Body]) -> None:
    """Encrypt `user_rows` for each station whose copy is missing or outdated."""
    keys, lists, fingerprint = device_keys.c, staff_lists.c, compute_fingerprint(user_rows)
    is_current = select(lists.station).where(
        lists.station == keys.station,
        lists.public_key == keys.public_key,
        lists.fingerprint == fingerprint,
    )
    plaintext = json.dumps(user_rows).encode()
    for station, public_key in connection.execute(
        select(device_keys).where(~is_current.exists())
    ).all():
        try:
            content = encrypt_for_device(plaintext, public_key)
        except ValueError:
            log.warning("Station %s has an invalid device key: enrol it again", station)
            content = None
        row = {
            "station": station,
            "public_key": public_key,
            "fingerprint": fingerprint,
            "content": content,
        }
        upsert_rows(connection, staff_lists, [row], row)


def fetch_staff_list(connection: Connection, station: str) -> list[Body] | None:
    """Return the user rows, or None if the centre has not published any for `station` yet."""
    device_key = DeviceKey.load_or_create(station)
    # A PC that was enrolled by 0.4.0 has no key there yet. Only `floor enrol` can replace one.
    row = {"station": station, "public_key": device_key.public_key_hex}
    upsert_rows(connection, device_keys, [row])
    registered = select(device_keys.c.public_key).where(device_keys.c.station == station)
    if connection.scalar(registered) != device_key.public_key_hex:
        raise InputError("this PC's device key is not the enrolled one: run `floor enrol` again")
    content = connection.scalar(select(staff_lists.c.content).filter_by(**row))
    return list(json.loads(device_key.decrypt_message(content))) if content else None
