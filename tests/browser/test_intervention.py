from playwright.sync_api import expect


def test_selected_community_survives_reordering_and_reload(app):
    page = app.open_page("intervention?tab=Today's groups").page
    heading = page.locator(".kf-heading").filter(has_text="Advice:").locator("b")
    first_members = heading.inner_text()
    page.get_by_test_id("stDataFrame").first.click(position={"x": 60, "y": 105})
    expect(heading).not_to_have_text(first_members)
    selected_members = heading.inner_text()

    app.click_element("Lower it", role="radio").wait_for_text("To lower size")
    expect(heading).to_have_text(selected_members)
    page.reload()
    app.wait_for_text("To lower size")
    expect(heading).to_have_text(selected_members)
