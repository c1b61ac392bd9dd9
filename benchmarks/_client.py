"""A visitor without a browser, who costs the machine next to nothing: it speaks, and draws none."""

import time
from collections.abc import Mapping
from typing import Any, Self
from urllib.parse import urljoin, urlsplit

import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.proto.Common_pb2 import FileURLsRequest
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from benchmarks._browser import Server


class Client:
    def __init__(self, server: Server) -> None:
        self._url, self._http = server.url, requests.Session()
        self._http.trust_env = False
        self._http.get(server.url, headers={"Accept": "text/html"})
        self._http.get(f"{server.url}/_stcore/health")
        self._socket = connect(
            f"{server.url.replace('http', 'ws')}/_stcore/stream",
            additional_headers={
                "Cookie": "; ".join(f"{c.name}={c.value}" for c in self._http.cookies)
            },
            max_size=None,
            compression=None,
            proxy=None,
            open_timeout=300,
            ping_interval=None,
        )
        self._session = ""
        self.received: list[bytes] = []
        self._address = urlsplit("")
        self.elements: list[Any] = []
        self.polls: dict[str, float] = {}
        """The fragments that the page wants run again and again, with their seconds."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()

    def open(self, address: str, wait: bool = True) -> float:
        """Seconds until the page has come and, with `wait`, the analyses that it starts."""
        start, self._address = time.perf_counter(), urlsplit(address)
        self._run()
        if wait:
            self.wait()
        return time.perf_counter() - start

    def wait(self) -> None:
        while self.polls:
            self.poll()

    def press(self, key: str) -> None:
        *_, button = (e.button for e in self.elements if e.button.id.endswith(f"-{key}"))
        self._run(widget_states={"widgets": [{"id": button.id, "trigger_value": True}]})

    def upload(self, files: Mapping[str, tuple[str, bytes]], gap: float) -> None:
        """By uploader's name, a file's name and content. They end `gap` seconds apart."""
        states, names = [], [name for name, _ in files.values()]
        asked = FileURLsRequest(request_id="1", file_names=names, session_id=self._session)
        self._socket.send(BackMsg(file_urls_request=asked).SerializeToString())
        while not (places := self._receive().file_urls_response.file_urls):
            pass
        for (key, (name, content)), place in zip(files.items(), places, strict=True):
            self._http.put(
                urljoin(self._url, place.upload_url),
                files={"file": (name, content)},
                headers={"X-Xsrftoken": str(self._http.cookies["_streamlit_xsrf"])},
            ).raise_for_status()
            *_, id_ = (e.file_uploader.id for e in self.elements if key in e.file_uploader.id)
            file = {"name": name, "size": len(content), "file_id": place.file_id}
            value = {"uploaded_file_info": [file | {"file_urls": place}]}
            states.append({"id": id_, "file_uploader_state_value": value})
        for count in range(1, len(states)):
            self._send(widget_states={"widgets": states[:count]})
            time.sleep(gap)
        self._run(widget_states={"widgets": states})

    def poll(self) -> None:
        """Wait as a browser would, and run the page's most eager fragment."""
        fragment = min(self.polls, key=self.polls.__getitem__)
        time.sleep(self.polls[fragment])
        self._run(fragment_id=fragment, is_auto_rerun=True)

    @property
    def text(self) -> str:
        return "\n".join(each.markdown.body or each.alert.body for each in self.elements)

    def _send(self, **state: Any) -> None:
        state |= {"page_name": self._address.path, "query_string": self._address.query}
        self._socket.send(BackMsg(rerun_script=ClientState(**state)).SerializeToString())

    def _receive(self) -> ForwardMsg:
        self.received.append(self._socket.recv(timeout=300, decode=False))
        return ForwardMsg.FromString(self.received[-1])

    def _run(self, **state: Any) -> None:
        self._send(**state)
        self.listen()

    def listen(self) -> None:
        """Until a run of the page has ended."""
        while True:
            message = self._receive()
            kind = message.WhichOneof("type")
            if kind == "new_session" and not message.metadata.run.fragment_ids:
                self.elements, self.polls = [], {}
                self._session = message.new_session.initialize.session_id or self._session
            elif kind == "auto_rerun":
                self.polls[message.auto_rerun.fragment_id] = message.auto_rerun.interval
            elif kind == "stop_auto_rerun":
                for fragment in message.stop_auto_rerun.fragment_ids:
                    self.polls.pop(fragment, None)
            elif kind == "page_info_changed":
                self._address = self._address._replace(query=message.page_info_changed.query_string)
            elif kind == "delta":
                self.elements.append(message.delta.new_element)
                if "-crash_" in message.delta.add_block.id or self.elements[-1].exception.type:
                    raise RuntimeError(f"{self._address.geturl()} shows a fault.")
            elif kind == "script_finished" and (
                message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN
            ):
                return
