"""Headless client for Streamlit's WebSocket protocol; 30 of them can run on one machine."""

import base64
import json
import time

import numpy as np
import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import connect

from kinfold_dashboard.session.entry import OWNER_COOKIE

_TIMEOUT_SECONDS = 300


class StreamlitClient:
    def __init__(self, url: str, owner_token: str = "") -> None:
        self.url, self.http = url, requests.Session()
        self.http.trust_env = False  # no proxy
        self.http.get(f"{url}/_stcore/health")
        headers = {"Cookie": f"{OWNER_COOKIE}={owner_token}"} if owner_token else {}
        self.socket = connect(
            f"ws{url[4:]}/_stcore/stream",
            origin=url,
            additional_headers=headers,
            max_size=None,
            proxy=None,
        )
        self.page, self.query, self.session_id = "", "", ""
        self.elements: list = []
        self.popovers: list = []
        self.received = bytearray()  # all bytes received from the server
        self.latencies: list[float] = []

    def open_page(self, page: str, query: str = "") -> None:
        self.page, self.query = page, query
        self._rerun_script()

    def set_widget(self, key: str, **value: object) -> None:
        self._rerun_script(WidgetState(id=self._find_widget_id(key), **value))

    def upload_file(self, name: str, content: bytes) -> None:
        request = {"request_id": "1", "file_names": [name], "session_id": self.session_id}
        self.socket.send(BackMsg(file_urls_request=request).SerializeToString())
        while not (reply := self._read_message()).HasField("file_urls_response"):
            pass
        (urls,) = reply.file_urls_response.file_urls
        headers = {"X-Xsrftoken": self.http.cookies["_streamlit_xsrf"]}
        response = self.http.put(
            self.url + urls.upload_url, files={name: (name, content)}, headers=headers
        )
        response.raise_for_status()
        file_info = {"name": name, "size": len(content), "file_id": urls.file_id, "file_urls": urls}
        (uploader,) = (
            element.file_uploader
            for element in self.elements
            if element.HasField("file_uploader") and element.file_uploader.label == "Network files"
        )
        self._rerun_script(
            WidgetState(
                id=uploader.id, file_uploader_state_value={"uploaded_file_info": [file_info]}
            )
        )

    def get_rendered_labels(self) -> list[int]:
        """Return each node's community label in the first network view."""
        data = self._get_component_data("kinfold_view")
        return np.frombuffer(base64.b64decode(data["style"]["membership"][1]), "<u4").tolist()

    def get_owner_token(self) -> str:
        """Return the secret that a browser would store in its cookie."""
        return self._get_component_data("kinfold_browser_state")["token"]

    def _get_component_data(self, name: str) -> dict:
        components = (element.bidi_component for element in self.elements)
        return json.loads(next(entry.json for entry in components if entry.component_name == name))

    def _find_widget_id(self, key: str) -> str:
        widgets = [getattr(element, element.WhichOneof("type")) for element in self.elements]
        widgets += self.popovers
        return next(widget.id for widget in widgets if getattr(widget, "id", "").endswith(key))

    def _rerun_script(self, *widget_states: WidgetState) -> None:
        start = time.perf_counter()
        state = {"page_name": self.page, "widget_states": {"widgets": widget_states}}
        state["query_string"] = self.query
        self.socket.send(BackMsg(rerun_script=state).SerializeToString())
        while True:
            message = self._read_message()
            if message.HasField("new_session"):
                self.session_id, self.elements = message.new_session.initialize.session_id, []
            elif message.HasField("page_info_changed"):
                self.query = message.page_info_changed.query_string
            elif message.delta.add_block.HasField("popover"):
                self.popovers.insert(0, message.delta.add_block.popover)
            elif message.delta.HasField("new_element"):
                self.elements.append(message.delta.new_element)
            elif (
                message.HasField("script_finished")
                and message.script_finished == message.FINISHED_SUCCESSFULLY
            ):
                break
        self.latencies.append(time.perf_counter() - start)
        if any(element.HasField("exception") for element in self.elements):
            raise RuntimeError(f"Page '{self.page}' raised an exception.")

    def _read_message(self) -> ForwardMsg:
        data = self.socket.recv(_TIMEOUT_SECONDS, decode=False)
        self.received += data
        return ForwardMsg.FromString(data)
