"""Inhibition of blanking and suspension, on a private D-Bus with stand-ins for the desktop."""

import shutil
import subprocess
import threading

import pytest
from jeepney import HeaderFields, MessageType, new_method_return
from jeepney.bus_messages import message_bus
from jeepney.io.blocking import open_dbus_connection

from service.table.power import inhibit_idle

SERVICES = "org.freedesktop.PowerManagement", "org.freedesktop.ScreenSaver"


@pytest.fixture
def bus_address(monkeypatch):
    if not shutil.which("dbus-daemon"):
        pytest.skip("dbus-daemon is not installed")
    command = ["dbus-daemon", "--session", "--print-address"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as daemon:
        monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", address := daemon.stdout.readline().strip())
        monkeypatch.setenv("XDG_SESSION_DESKTOP", "other")
        yield address
        daemon.terminate()


def test_the_desktop_is_asked_to_stay_on_until_the_table_stops(bus_address):
    calls = []

    def answer_calls():
        while len(calls) < 4:
            message = desktop.receive(timeout=30)
            if message.header.message_type is MessageType.method_call:
                fields = message.header.fields
                calls.append((fields[HeaderFields.destination], fields[HeaderFields.member]))
                desktop.send(new_method_return(message, "u", (1,)))

    with open_dbus_connection(bus_address) as desktop:
        for name in SERVICES:
            desktop.send_and_get_reply(message_bus.RequestName(name))
        (thread := threading.Thread(target=answer_calls)).start()
        with inhibit_idle(has_screen=True):
            assert calls == [(name, "Inhibit") for name in SERVICES]
        thread.join()
    assert calls[2:] == [(name, "UnInhibit") for name in reversed(SERVICES)]


def test_a_missing_desktop_service_is_logged(bus_address, caplog):
    with inhibit_idle(has_screen=True):
        assert "switch blanking off" in caplog.text
