"""The bundled system: a text encoder, a GNN over the pair's subgraph, and their fusion."""
