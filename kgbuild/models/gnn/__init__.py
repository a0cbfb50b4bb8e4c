"""The neural parts: a text encoder with its heads, and a GNN over the pair's subgraph."""
