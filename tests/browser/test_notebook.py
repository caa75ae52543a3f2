import networkx as nx

import kinfold
from kinfold.notebook import server


def test_result_opens_in_dashboard_and_returns_with_new_name(app, monkeypatch, tmp_path):
    monkeypatch.setenv("KINFOLD_DATA_DIR", str(tmp_path))
    monkeypatch.setenv("KINFOLD_NO_WARMUP", "1")
    detection = kinfold.detect(nx.grid_2d_graph(5, 6), "leiden", resolution=0.5)
    try:
        link = kinfold.open_dashboard(detection, browser=False)
        app.url, _, path = link.url.rpartition("/")
        old_name = kinfold.name_communities(detection.network, detection)[0]
        app.open_page(path).click_element(old_name).click_element("Edit")
        app.fill_input("Name", "Corner")
        for _ in range(100):  # the dashboard saves in the background
            if "Corner" in (loaded := kinfold.load_project(link).detection).names:
                break
            app.page.wait_for_timeout(100)
    finally:
        server.stop_servers()
    assert loaded.communities == detection.communities
    assert loaded.names[0] == "Corner"
