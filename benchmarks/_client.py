"""A visitor without a browser, who costs the machine next to nothing: it speaks, and draws none."""

import time
from typing import Any, Self
from urllib.parse import urlsplit

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from benchmarks._browser import Server


class Client:
    def __init__(self, server: Server) -> None:
        address = f"{server.url.replace('http', 'ws')}/_stcore/stream"
        self._socket = connect(address, max_size=None, compression=None, proxy=None)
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

    def poll(self) -> None:
        """Wait as a browser would, and run the page's most eager fragment."""
        fragment = min(self.polls, key=self.polls.__getitem__)
        time.sleep(self.polls[fragment])
        self._run(fragment_id=fragment, is_auto_rerun=True)

    def _run(self, **state: Any) -> None:
        state |= {"page_name": self._address.path, "query_string": self._address.query}
        self._socket.send(BackMsg(rerun_script=ClientState(**state)).SerializeToString())
        while True:
            message = ForwardMsg.FromString(self._socket.recv(timeout=300, decode=False))
            kind = message.WhichOneof("type")
            if kind == "new_session" and not message.metadata.run.fragment_ids:
                self.elements, self.polls = [], {}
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
