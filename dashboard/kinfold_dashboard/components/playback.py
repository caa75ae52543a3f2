"""Playback state and Back, Play and Next buttons for step sequences."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st

from kinfold_dashboard.session import autosave, links


@dataclass
class Playhead:
    last_step: int
    seconds_per_step: float
    step: int = 0
    next_step_time: float | None = None  # on the time.monotonic() clock; None while paused
    is_starting: bool = False  # Play was pressed, and `advance_if_elapsed` has not run since
    jump_count: int = 0  # changes of `step` by neither the slider nor the timer

    def stop_at_step(self, step: int) -> None:
        step = min(max(step, 0), self.last_step)
        self.jump_count += step != self.step
        self.step, self.next_step_time = step, None

    def move_by(self, offset: int) -> None:
        self.stop_at_step(self.step + offset)

    def toggle_playback(self) -> None:
        self.is_starting = self.next_step_time is None or self.step == self.last_step
        self.next_step_time = None

    def advance_if_elapsed(self) -> None:
        """Call after the run's widget callbacks: a slider's may follow that of Play."""
        if self.is_starting:
            if self.step == self.last_step:
                self.stop_at_step(0)
            self.is_starting = False
            self.next_step_time = time.monotonic() + self.seconds_per_step / 2
        elif self.next_step_time is not None and time.monotonic() >= self.next_step_time:
            self.step, self.next_step_time = min(self.step + 1, self.last_step), None
            if self.step < self.last_step:
                self.next_step_time = time.monotonic() + self.seconds_per_step / 2


def render_player(playhead: Playhead, render_step: Callable[[], None]) -> None:
    """Call `render_step` in a fragment that advances `playhead` on a timer during playback.

    The fragment reruns without the page, so `render_step` must not call `jobs.run_cached`.
    """

    def get_interval() -> float | None:
        return None if playhead.next_step_time is None else playhead.seconds_per_step

    def run_fragment(active_interval: float | None) -> None:
        playhead.advance_if_elapsed()
        if active_interval != get_interval():
            st.rerun()  # `run_every` only changes on a full-page rerun
        render_step()
        if active_interval is None and not is_page_run:  # the page saves after its own runs
            autosave.submit_changes()
            links.update_address()

    is_page_run = True
    st.fragment(run_fragment, run_every=get_interval())(get_interval())
    is_page_run = False


def render_slider(playhead: Playhead, label: str, key: str) -> None:
    # A jump replaces the widget, since the old one can still send its value and undo the jump.
    key, jump_count = f"{key}-{playhead.jump_count}", playhead.jump_count

    def on_seek() -> None:
        if jump_count == playhead.jump_count:
            playhead.step = st.session_state[key]

    # An unconditional write would reset the slider during a drag.
    if st.session_state.get(key) != playhead.step:
        st.session_state[key] = playhead.step
    st.slider(
        label, 0, playhead.last_step, key=key, on_change=on_seek, label_visibility="collapsed"
    )


def render_playback_buttons(playhead: Playhead, key: str = "step") -> None:
    """Render Back, Play/Pause and Next. Call inside a horizontal container."""
    st.button(
        "Back",
        icon=":material/chevron_left:",
        disabled=playhead.step == 0,
        on_click=playhead.move_by,
        args=(-1,),
        key=f"{key}-back",
    )
    title, icon = ("Play", "play_arrow") if playhead.next_step_time is None else ("Pause", "pause")
    st.button(
        title,
        icon=f":material/{icon}:",
        type="primary",
        disabled=playhead.last_step == 0,
        on_click=playhead.toggle_playback,
        width=88,
        key=f"{key}-play",
    )
    st.button(
        "Next",
        icon=":material/chevron_right:",
        icon_position="right",
        disabled=playhead.step == playhead.last_step,
        on_click=playhead.move_by,
        args=(1,),
        key=f"{key}-next",
    )
