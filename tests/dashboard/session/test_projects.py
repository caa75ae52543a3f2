"""Concurrent tabs, published copies and reloads."""

from kinfold.workspace.store import ProjectStore
from support.dashboard import Dashboard
from support.projects import start_project


def test_second_tab_saves_to_copy_and_project_list_keeps_both(dashboard):
    start_project(dashboard)
    second_tab = Dashboard(dashboard.owner_token).open_page("explore")
    dashboard.fill_input("Resolution", 2)
    second_tab.fill_input("Resolution", 3).assert_text("now saves to club.csv (copy)")
    dashboard.navigate_to("Data").select_tab("Samples").click_element("Dolphins")
    names = dashboard.click_element("Projects").list_elements("text_input", label="Project name")
    assert len(names) == 3
    dashboard.set_input(names[1], "**Second**")
    dashboard.click_button(dashboard.list_elements("button", label="Open")[-1].key)
    assert dashboard.find_input("Resolution").value == 3
    store = ProjectStore.from_environment()
    _, workspace = store.load_workspace(*store.list_projects(name="**Second**"))
    assert workspace.settings["explore.leiden.resolution"] == 2


def test_edit_of_published_copy_leaves_original_and_link_can_be_revoked(dashboard):
    start_project(dashboard)
    view = dashboard.get_view()
    dashboard.click_element("Share").click_element("Publish")
    path = dashboard.list_elements("code")[-1].value.rpartition("/")[2]
    visitor = Dashboard().open_page(path)
    assert visitor.get_view() == view != visitor.fill_input("Resolution", 3).get_view()
    assert dashboard.reload_page().get_view() == view
    dashboard.click_element("Share").click_element("Revoke")
    Dashboard().open_page(path).assert_text("This published link was revoked")


def test_corrected_setting_survives_refusal_and_chain_step_survives_reload(dashboard):
    dashboard.open_page("evolution?window=100+years")
    assert any('kf-error" role="alert"' in node.body for node in dashboard.list_elements("html"))
    dashboard.select_option("Window", "1 quarter").click_element("Next")
    dashboard.reload_page().assert_text("Step 2 of")
    assert "window=1+quarter" in dashboard.path
