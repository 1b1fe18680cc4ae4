"""`python -m dealer_ui.translations [LOCALE...]` updates and compiles every catalogue.

It creates a catalogue for each LOCALE that has none, and needs Qt's `lrelease`.
"""

import ast
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from dealer_ui.translations import TRANSLATION_DIRECTORY
from widgets.localisation import TRANSLATION_CONTEXT

_PACKAGES = "dealer_ui", "widgets", "service", "ledger", "rounds", "vision", "engine"
_DEBIAN_QT_DIRECTORY = "/usr/lib/qt6/bin"


def iterate_templates() -> Iterator[str]:
    """Yield the literal first argument of every call of `tr` and `Message`."""
    for package in _PACKAGES:
        for path in sorted((TRANSLATION_DIRECTORY.parents[1] / package).rglob("*.py")):
            for node in ast.walk(ast.parse(path.read_bytes())):
                match node:
                    case ast.Call(ast.Name("tr" | "Message"), [ast.Constant(str(template))]):
                        yield template


def main() -> None:
    search_path = os.pathsep.join([_DEBIAN_QT_DIRECTORY, *os.get_exec_path()])
    if not (lrelease := shutil.which("lrelease", path=search_path)):
        sys.exit("lrelease was not found: install Qt's translation tools (Debian: qt6-l10n-tools)")
    paths = {TRANSLATION_DIRECTORY / f"feltsight_{locale}.ts" for locale in sys.argv[1:]}
    catalogues = sorted(map(str, paths.union(TRANSLATION_DIRECTORY.glob("*.ts"))))
    # lupdate recognises only Qt's own markers, so it reads the templates from a generated file.
    with TemporaryDirectory() as directory:
        source = Path(directory) / "templates.py"
        lines = (
            f"QT_TRANSLATE_NOOP({TRANSLATION_CONTEXT!r}, {template!r})\n"
            for template in sorted(set(iterate_templates()))
        )
        source.write_text("".join(lines), "utf-8")
        targets = [f"--ts={catalogue}" for catalogue in catalogues]
        lupdate = [sys.executable, "-m", "PyQt6.lupdate.pylupdate", "--no-obsolete"]
        subprocess.run([*lupdate, *targets, source], check=True)
    lconvert = Path(lrelease).with_name("lconvert")
    for catalogue in catalogues:
        options = ["-locations", "none", "-sort-contexts", "-i", catalogue, "-o", catalogue]
        subprocess.run([lconvert, *options], check=True)
    subprocess.run([lrelease, *catalogues], check=True)


if __name__ == "__main__":
    main()
