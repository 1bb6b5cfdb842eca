"""The socket that carries a browser's pages. It ends with admission, and tells which downloads are open.

Without admission a page shows only a simulated study, so the files that such a page offers are open to all.
"""

from cachetools import LRUCache
from google.protobuf.message import DecodeError
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from prsight.ui import access
from prsight.ui.accounts import Cookies

_REMEMBERED_FILES = 4096
_RECONNECT = 1012

# Streamlit names a file by its content, so an address here never comes to mean another file.
_open_downloads: LRUCache[str, bool] = LRUCache(_REMEMBERED_FILES)


def is_open_download(path: str) -> bool:
    return path in _open_downloads


class PageSocket:
    def __init__(self, app: ASGIApp, cookies: Cookies) -> None:
        self._app = app
        self._cookies = cookies
        self._is_admitted = access.admits(cookies)
        self._offered: LRUCache[str, bool] = LRUCache(_REMEMBERED_FILES)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def checked_receive() -> Message:
            while (message := await receive())["type"] == "websocket.receive":
                # A button acts before its page's guard runs, so the click itself must not arrive.
                if access.admits(self._cookies) != self._is_admitted:
                    await send({"type": "websocket.close", "code": _RECONNECT})
                    return {"type": "websocket.disconnect", "code": _RECONNECT}
                if self._is_admitted or not self._asks_for_anothers_file(message.get("bytes") or b""):
                    break
            return message

        async def noting_send(message: Message) -> None:
            if not self._is_admitted and message.get("bytes"):
                self._note_files(ForwardMsg.FromString(message["bytes"]))
            await send(message)

        if not self._is_admitted:
            _start_new_session(scope)
        await self._app(scope, checked_receive, noting_send)

    def _note_files(self, message: ForwardMsg) -> None:
        button = message.delta.new_element.download_button
        if button.deferred_file_id:
            self._offered[button.deferred_file_id] = True
        for address in filter(None, (button.url, message.backend_operation_response.deferred_file.url)):
            _open_downloads[address] = True

    def _asks_for_anothers_file(self, content: bytes) -> bool:
        """Streamlit makes a button's file for any session that names it, as a tab that was let in may."""
        try:
            request = BackMsg.FromString(content).backend_operation_request
        except DecodeError:
            return False  # Streamlit closes the socket.
        return request.HasField("deferred_file") and request.deferred_file.file_id not in self._offered


def _start_new_session(scope: Scope) -> None:
    """A browser names its last session third among its protocols. That one may have held a real study."""
    headers = MutableHeaders(scope=scope)
    if protocols := headers.get("sec-websocket-protocol"):
        headers["sec-websocket-protocol"] = ",".join(protocols.split(",")[:2])
