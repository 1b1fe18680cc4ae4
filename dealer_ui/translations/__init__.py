"""Qt Linguist catalogues of the text shown at a table: editable `.ts` and compiled `.qm` files."""

from pathlib import Path

TRANSLATION_DIRECTORY = Path(__file__).parent
