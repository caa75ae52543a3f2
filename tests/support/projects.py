from kinfold.datasets.samples import SAMPLES


def start_project(dashboard):
    dashboard.open_page("data")
    dashboard.upload_files("Network files", {"club.csv": SAMPLES["karate"].path.read_bytes()})
    dashboard.navigate_to("Explore").select_option("Method", "Leiden").fill_input("Resolution", 1.4)
