"""Colours and drawing functions shared by all windows."""

from PyQt6.QtCore import QRectF, QSizeF, Qt
from PyQt6.QtGui import QColor, QFont, QFontMetricsF, QImage, QPainter, QPalette, QPen
from PyQt6.QtWidgets import QApplication, QWidget

BACKGROUND = QColor("#0e1318")
PANEL = QColor("#19212a")
RAISED = QColor("#2a3643")
TEXT = QColor("#f2f5f7")
MUTED = QColor("#93a3b3")
SUCCESS = QColor("#4fdc8c")
ERROR = QColor("#ff7d73")
NEUTRAL = QColor("#7fc0ff")
WARNING = QColor("#ffbe2e")
SHADE = QColor(0, 0, 0, 150)

LEFT = Qt.AlignmentFlag.AlignLeft
CENTRE = Qt.AlignmentFlag.AlignHCenter
RIGHT = Qt.AlignmentFlag.AlignRight


def apply_theme(app: QApplication) -> None:
    app.setStyle("Fusion")
    palette = QPalette(RAISED, BACKGROUND)
    roles = QPalette.ColorRole
    for role in (roles.WindowText, roles.Text, roles.ButtonText):
        palette.setColor(role, TEXT)
        palette.setColor(QPalette.ColorGroup.Disabled, role, MUTED.darker(140))
    for role, colour in {
        roles.Base: PANEL,
        roles.AlternateBase: PANEL.lighter(118),
        roles.PlaceholderText: MUTED,
        roles.Highlight: NEUTRAL.darker(190),
        roles.HighlightedText: TEXT,
    }.items():
        palette.setColor(role, colour)
    app.setPalette(palette)


def create_painter(widget: QWidget) -> QPainter:
    painter = QPainter(widget)
    painter.setRenderHints(
        QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
    )
    return painter


def get_subrect(rect: QRectF, left: float, top: float, width: float, height: float) -> QRectF:
    """Return the part of `rect` given by fractions of its width and height."""
    return QRectF(
        rect.x() + left * rect.width(),
        rect.y() + top * rect.height(),
        width * rect.width(),
        height * rect.height(),
    )


def draw_panel(
    painter: QPainter,
    rect: QRectF,
    fill: QColor | None,
    border_colour: QColor | None = None,
    dashed: bool = False,
) -> None:
    width = min(max(2.0, min(rect.width(), rect.height()) / 20), 6)
    style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
    painter.setPen(QPen(border_colour, width, style) if border_colour else QPen(Qt.PenStyle.NoPen))
    painter.setBrush(fill or QColor(0, 0, 0, 0))
    painter.drawRoundedRect(
        rect.adjusted(width / 2, width / 2, -width / 2, -width / 2), 2.5 * width, 2.5 * width
    )


def draw_image(painter: QPainter, rect: QRectF, image: QImage) -> None:
    """Draw `image` centred in `rect`, as large as fits with its aspect ratio kept."""
    target = QRectF()
    target.setSize(QSizeF(image.size()).scaled(rect.size(), Qt.AspectRatioMode.KeepAspectRatio))
    target.moveCenter(rect.center())
    painter.drawImage(target, image)


def fit_font(painter: QPainter, rect: QRectF, text: str, bold: bool = True) -> QFont:
    """Return the largest font in which `text` fits `rect` on one line."""
    font = QFont(painter.font())
    font.setBold(bold)
    font.setPixelSize(max(1, round(rect.height() * 0.78)))
    if (width := QFontMetricsF(font).horizontalAdvance(text)) > rect.width() > 0:
        font.setPixelSize(max(1, int(font.pixelSize() * rect.width() / width)))
    return font


def draw_text(
    painter: QPainter,
    rect: QRectF,
    text: str,
    colour: QColor,
    align: Qt.AlignmentFlag = CENTRE,
    bold: bool = True,
) -> None:
    """Draw one line of plain text in the largest font that fits `rect`."""
    painter.setFont(fit_font(painter, rect, text, bold))
    painter.setPen(colour)
    painter.drawText(
        rect,
        align
        | Qt.AlignmentFlag.AlignVCenter
        | Qt.TextFlag.TextDontClip
        | Qt.TextFlag.TextSingleLine,
        text,
    )


def draw_paragraph(
    painter: QPainter,
    rect: QRectF,
    text: str,
    colour: QColor,
    align: Qt.AlignmentFlag = LEFT,
    max_font_fraction: float = 0.52,
) -> None:
    """Draw wrapped bold text as large as fits, up to `max_font_fraction` of `rect`'s height."""
    flags = align | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextWordWrap
    font = QFont(painter.font())
    font.setBold(True)
    for size_px in range(max(1, round(rect.height() * max_font_fraction)), 0, -1):
        font.setPixelSize(size_px)
        needed = QFontMetricsF(font).boundingRect(rect, flags, text)
        if needed.height() <= rect.height() and needed.width() <= rect.width():
            break
    painter.setFont(font)
    painter.setPen(colour)
    painter.drawText(rect, flags, text)
