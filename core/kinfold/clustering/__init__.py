"""k-means over a range of k, with model selection by silhouette and Davies–Bouldin index."""
