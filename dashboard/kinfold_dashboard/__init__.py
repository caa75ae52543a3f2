"""The Streamlit pages. They wire the library to widgets and compute nothing."""
