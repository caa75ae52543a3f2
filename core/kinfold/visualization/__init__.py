"""The palette, the scene and its renderers, and Plotly charts. Independent of Streamlit."""
