"""The merged graph, each pair's subgraph, and their way into Neo4j and into files."""
