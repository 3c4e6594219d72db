"""The event_view block. It needs Qt, so it isn't imported with the others."""

import io

from PyQt5 import QtCore, QtGui, QtWidgets
from rich.console import Console

from rffid.events import Publisher
from rffid.monitor.board import Board
from rffid.monitor.terminal import health, tables

from .event_publisher import event_publisher


class event_view(event_publisher):
    """The latest detections and the receiver's health, as a Qt widget."""

    def __init__(self) -> None:
        self._board = Board()
        super().__init__(Publisher([self._board]))
        self.widget = QtWidgets.QLabel()
        self.widget.setTextFormat(QtCore.Qt.TextFormat.PlainText)
        self.widget.setFont(
            QtGui.QFontDatabase.systemFont(QtGui.QFontDatabase.SystemFont.FixedFont)
        )
        self.widget.setAlignment(QtCore.Qt.AlignmentFlag.AlignTop)
        self.widget.setMinimumHeight(14 * self.widget.fontMetrics().height())
        self._timer = QtCore.QTimer(self.widget)
        self._timer.timeout.connect(self._refresh)
        self._timer.start(500)

    def _refresh(self) -> None:
        text = io.StringIO()
        Console(file=text, width=110, color_system=None).print(
            health(self._board), tables(self._board, 10)
        )
        self.widget.setText(text.getvalue())
