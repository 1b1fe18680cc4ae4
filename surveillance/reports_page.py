"""The reports page, for the rounds that match the search filters."""

from collections.abc import Callable
from dataclasses import replace

from PyQt6.QtCore import QPointF, QRectF
from PyQt6.QtGui import QPaintEvent
from PyQt6.QtWidgets import QVBoxLayout, QWidget

from engine.errors import InputError
from ledger.chain import get_time_ms
from ledger.elapsed_time import DAY_MS
from ledger.repository import RoundRepository
from ledger.search import RoundQuery
from surveillance.statistics import Chart, build_charts, export_csv
from surveillance.time_range import format_timestamp
from widgets import theme
from widgets.forms import (
    ask_save_path,
    create_button,
    create_label,
    create_row,
    run_or_show_error,
    run_with_progress,
)
from widgets.theme import create_painter, draw_panel, draw_text

_COLOURS = theme.NEUTRAL, theme.WARNING
_DEFAULT_RANGE_DAYS = 7
_LINE_PX = 16


class BarChart(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.chart: Chart | None = None

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if not (chart := self.chart):
            return
        rect, values = QRectF(self.rect()), [v for bar in chart.bars.values() for v in bar]
        plot = rect.adjusted(20, 3.4 * _LINE_PX, -20, -3 * _LINE_PX)
        low, high = min([0, *values]), max([1e-9, *values])
        step = plot.width() / max(len(chart.bars), 8)
        with create_painter(self) as painter:
            draw_panel(painter, rect, theme.PANEL)
            draw_text(
                painter, QRectF(20, 10, rect.width() / 2, 20), chart.title, theme.TEXT, theme.LEFT
            )
            for n, name in enumerate(reversed(chart.series), 1):
                legend_rect = QRectF(rect.width() - 140 * n, 12, 130, _LINE_PX)
                draw_text(
                    painter, legend_rect, f"■ {name}", _COLOURS[len(chart.series) - n], theme.LEFT
                )
            zero = plot.top() + plot.height() * high / (high - low)
            painter.setPen(theme.MUTED)
            painter.drawLine(QPointF(plot.left(), zero), QPointF(plot.right(), zero))
            label_stride = 1 + int(90 // step)
            for n, (name, bar) in enumerate(chart.bars.items()):
                bar_width = 0.8 * step / len(bar)
                for series_index, value in enumerate(bar):
                    x = plot.left() + (n + 0.1) * step + series_index * bar_width
                    bar_height = plot.height() * value / (high - low)
                    painter.fillRect(
                        QRectF(x, zero - bar_height, bar_width - 1, bar_height).normalized(),
                        _COLOURS[series_index],
                    )
                    value_rect = QRectF(
                        x, zero - bar_height - _LINE_PX * (value >= 0), bar_width, _LINE_PX
                    )
                    draw_text(
                        painter,
                        value_rect,
                        f"{value:,.{1 if abs(value) < 100 else 0}f}",
                        theme.TEXT,
                        bold=False,
                    )
                if n % label_stride == 0 or len(chart.series) > 1:
                    label_width = step * (label_stride if len(chart.series) == 1 else 1)
                    label = QRectF(
                        plot.left() + (n + 0.5) * step - label_width / 2,
                        rect.bottom() - 26,
                        label_width - 4,
                        _LINE_PX,
                    )
                    draw_text(painter, label, name, theme.MUTED, bold=False)


class ReportsPage(QWidget):
    def __init__(self, repository: RoundRepository, get_query: Callable[[], RoundQuery]) -> None:
        super().__init__()
        self._repository, self._get_query = repository, get_query
        self.status_label, self.charts = create_label(), [BarChart() for _ in range(3)]
        self.export_button = create_button("Export CSV…", self._export_csv)
        layout = QVBoxLayout(self)
        layout.addLayout(
            create_row(self.status_label, self.export_button, stretched=self.status_label)
        )
        for chart in self.charts:
            layout.addWidget(chart, 1)

    def _build_query(self) -> RoundQuery | None:
        try:
            query = self._get_query()
        except InputError as error:
            self.status_label.setText(str(error))
            return None
        query = replace(
            query, from_ms=query.from_ms or get_time_ms() - _DEFAULT_RANGE_DAYS * DAY_MS
        )
        until = format_timestamp(query.to_ms) if query.to_ms else "now"
        self.status_label.setText(
            f"Rounds that match the search, from {format_timestamp(query.from_ms or 0)} to {until}."
        )
        return query

    def showEvent(self, event: object) -> None:
        def show_charts(loaded_charts: list[Chart]) -> None:
            for widget, chart in zip(self.charts, loaded_charts, strict=True):
                widget.chart = chart
                widget.update()

        if query := self._build_query():
            run_or_show_error(self, lambda: build_charts(self._repository, query), show_charts)

    def _export_csv(self) -> None:
        if (query := self._build_query()) and (
            path := ask_save_path(self, "Export rounds", "rounds.csv")
        ):
            run_with_progress(
                self,
                "Exporting…",
                lambda on_progress: export_csv(self._repository, query, path, on_progress),
                lambda count: self.status_label.setText(
                    f"Exported {count:,} round(s) to {path.name}."
                ),
            )
