// Workspaces share a concept. Their packs may name it differently, so each keeps its own view.
// RELATION is replaced by a label from a closed list.
UNWIND $rows AS row
MERGE (concept:Concept {kgbuild_id: row.kgbuild_id})
REMOVE concept:Disorder:Drug:Procedure:Anatomy:Protein:Term:Other
SET concept += row, concept:RELATION
RETURN collect([row.kgbuild_id, elementId(concept)]) AS elements
