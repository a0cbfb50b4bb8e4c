// RELATION is replaced by a type from a closed list. A source's own wording is only ever a property.
UNWIND $rows AS row
MATCH (head:Concept {kgbuild_id: row.head}), (tail:Concept {kgbuild_id: row.tail})
MERGE (head)-[fact:RELATION {id: row.fields.id, workspace: $workspace}]->(tail)
SET fact += row.fields
