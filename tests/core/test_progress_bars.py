import io
import pickle
import sys

import pytest

import kinfold
from kinfold import progress, progress_bars


class Terminal(io.StringIO):
    def isatty(self):
        return True


@progress_bars.add_progress_bar
def report_half(error=None):
    progress.report(0.5, "Reading \x1b[2Ja.csv")
    if error:
        raise error


def capture_stderr(monkeypatch, stream, delay=0):
    monkeypatch.setattr(progress_bars, "_DELAY_SECONDS", delay)
    monkeypatch.setattr(sys, "stderr", stream)
    report_half()
    return stream.getvalue()


def test_terminal_shows_bar_and_clears_it(monkeypatch):
    *_, bar, _, blank, _ = capture_stderr(monkeypatch, Terminal()).split("\r")
    assert bar.rstrip() == "[##########----------]  50% Reading \ufffd[2Ja.csv"
    assert blank == " " * len(bar)


def test_bar_is_hidden_for_short_calls_pipes_listeners_and_variable(monkeypatch):
    assert capture_stderr(monkeypatch, Terminal(), delay=60) == ""
    assert capture_stderr(monkeypatch, io.StringIO()) == ""
    with progress.use_listener(lambda *_: None):
        assert capture_stderr(monkeypatch, Terminal()) == ""
    monkeypatch.setenv("KINFOLD_PROGRESS", "0")
    assert capture_stderr(monkeypatch, Terminal()) == ""


def test_interrupt_inside_kernel_stays_keyboard_interrupt():
    error = SystemError("returned a result with an exception set")
    error.__cause__ = KeyboardInterrupt()
    with pytest.raises(KeyboardInterrupt):
        report_half(error)


def test_public_functions_can_be_pickled():
    assert pickle.loads(pickle.dumps(kinfold.detect)) is kinfold.detect
