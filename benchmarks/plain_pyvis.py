"""Baseline for `rendering.py`: communities drawn in Streamlit with default pyvis settings."""

import networkx as nx
import pandas as pd
import streamlit as st
from pyvis.network import Network

if file := st.file_uploader("Edges"):
    graph = nx.from_pandas_edgelist(pd.read_csv(file, dtype=str))
    for label, community in enumerate(nx.community.louvain_communities(graph, seed=0)):
        nx.set_node_attributes(graph, dict.fromkeys(community, label), "group")
    view = Network(cdn_resources="in_line")
    view.from_nx(graph)
    st.iframe(view.generate_html(), height=620)
