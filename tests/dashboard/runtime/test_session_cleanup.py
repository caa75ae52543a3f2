import weakref
from unittest.mock import MagicMock, Mock

from streamlit.runtime import Runtime, RuntimeConfig
from streamlit.runtime.memory_session_storage import MemorySessionStorage

from kinfold_dashboard.runtime.session_cleanup import evict_expired_sessions


def test_evict_expired_sessions_frees_session(monkeypatch):
    storage = MemorySessionStorage(ttl_seconds=0)
    monkeypatch.setattr(Runtime, "_instance", None)
    server = Runtime(RuntimeConfig("app.py", MagicMock(), MagicMock(), session_storage=storage))
    session = Mock()
    storage.save(session)
    session_reference = weakref.ref(session)
    del session
    assert session_reference() is not None
    evict_expired_sessions(server)
    assert session_reference() is None
