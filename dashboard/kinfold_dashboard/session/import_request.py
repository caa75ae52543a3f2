"""The files last submitted on the Data page, with their reading options.

The loaded dataset is replaced only after a request succeeds, so an invalid file loses nothing.
"""

from dataclasses import dataclass, field, replace
from typing import Any
from uuid import uuid4

import streamlit as st

from kinfold.errors import InputError
from kinfold.io.files import Upload
from kinfold.io.options import FILE_OPTIONS
from kinfold.io.reading import REFINEMENT_OPTIONS, read_dataset, read_preview, refine_dataset
from kinfold.model.dataset import Dataset, Preview
from kinfold.workspace.contents import Origin, Sources
from kinfold_dashboard.runtime import jobs
from kinfold_dashboard.session import state


@dataclass
class ImportRequest:
    files: list[Upload | str]  # empty for a dataset that was created elsewhere in the app
    options: dict[str, Any] = field(default_factory=dict)
    unrefined: Dataset | None = None
    preview: Preview | None = None
    error: InputError | None = None
    is_pending: bool = False
    fallback: ImportRequest | None = None  # the last successful request, while this one fails
    loaded: Dataset | None = None  # the dataset that was loaded when this request last ran
    sources: Sources | None = None  # of `loaded`; None while these files have never been loaded
    request_id: str = field(default_factory=lambda: uuid4().hex)
    read_count: int = 0
    draft_construction: str | None = None  # selected, but its columns are not chosen yet

    def update_options(self, **options: Any) -> None:
        self.options |= options
        if options.keys() - set(REFINEMENT_OPTIONS):
            self.unrefined = None
        self.is_pending, self.draft_construction = True, None

    def get_widget_key(self, name: str) -> str:
        """A widget that shows an inferred option gets a new key on each read, which resets it."""
        return (
            f"draft-{name}-{self.request_id}-{0 if name in REFINEMENT_OPTIONS else self.read_count}"
        )


def get_request() -> ImportRequest:
    request = st.session_state.get("draft")
    if request is None or request.loaded is not state.get_loaded_dataset():
        dataset = state.get_dataset()
        sources = state.get_study(dataset).sources or Sources()
        request = st.session_state["draft"] = ImportRequest(
            list(sources.files),
            dict(sources.options),
            unrefined=None if sources.files else sources.unfiltered or dataset,
            preview=dataset.preview,
            loaded=state.get_loaded_dataset(),
            sources=sources,
        )
    return request


def start_request(files: list[Upload | str]) -> None:
    previous = get_request()
    request = ImportRequest(
        files, is_pending=True, fallback=previous.fallback or previous, loaded=previous.loaded
    )
    st.session_state["draft"] = request


def discard_request() -> None:
    st.session_state["draft"] = get_request().fallback


def process_request(request: ImportRequest) -> None:
    """Read and load a pending request, or record its error.

    The files of a reopened project are read too, for their columns, but not loaded again.
    """
    if not request.is_pending and (request.unrefined or request.error):
        return
    read_options = {
        name: value for name, value in request.options.items() if name not in REFINEMENT_OPTIONS
    }
    refinement_options = {
        name: value for name, value in request.options.items() if name in REFINEMENT_OPTIONS
    }
    try:
        if request.unrefined is None:
            request.unrefined = jobs.run_cached(
                "Reading", read_dataset, request.files, **read_options
            )
            request.preview = request.unrefined.preview
        dataset = request.unrefined
        if request.is_pending and any(refinement_options.values()):
            dataset = jobs.run_cached("Filtering", refine_dataset, dataset, **refinement_options)
    except InputError as error:
        request.error = error
        if request.sources:  # a refused file must not displace the files that were accepted
            request.options |= {name: request.sources.options.get(name) for name in FILE_OPTIONS}
        if request.unrefined is None:
            preview = jobs.run_cached("Reading", read_preview, request.files, **read_options)
            request.preview = _keep_offers(preview, request.preview)
    else:
        if request.is_pending:
            _load_result(request, dataset)
    request.is_pending = False
    request.read_count += 1


def _keep_offers(preview: Preview | None, previous: Preview | None) -> Preview | None:
    """Only a successful read lists projections, so keep the offers for the same columns."""
    if preview and previous and not preview.offers and preview.roles == previous.roles:
        return replace(preview, offers=previous.offers)
    return preview


def _load_result(request: ImportRequest, dataset: Dataset) -> None:
    sources = replace(
        request.sources or Sources(),
        files=tuple(request.files),
        options=dict(request.options),
        unfiltered=None if request.files else request.unrefined,
    )
    load_dataset = state.update_dataset if request.sources else state.load_dataset
    load_dataset(dataset, Origin.from_sources(request.files, request.options), sources)
    request.loaded, request.sources, request.error, request.fallback = dataset, sources, None, None
