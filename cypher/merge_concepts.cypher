// Workspaces share a concept. Their packs may name it differently, so each keeps its own view.
UNWIND $rows AS row
MERGE (concept:Concept {kgbuild_id: row.kgbuild_id})
SET concept += row
