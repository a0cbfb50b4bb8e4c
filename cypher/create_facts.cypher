// RELATION is replaced by a type from a closed list. A source's own wording is only ever a property.
// MERGE would walk a hub's edges for each row. A batch is written whole or not at all, so its first
// row tells whether this is a retry of one that was.
WITH $rows[0] AS first
WHERE NOT EXISTS {
  (:Concept {kgbuild_id: first[0]})-[:RELATION {id: first[2], workspace: $workspace}]->()
}
UNWIND $rows AS row
MATCH (head:Concept {kgbuild_id: row[0]}), (tail:Concept {kgbuild_id: row[1]})
CREATE (head)-[:RELATION {id: row[2], workspace: $workspace, relation: row[3], source: row[4],
  predicate: row[5], model: row[6], prompt: row[7], primekg: row[8]}]->(tail)
