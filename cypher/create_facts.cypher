// RELATION is replaced by a type from a closed list. A source's own wording is only ever a property.
// MERGE would walk a hub's edges for each row. A batch is written whole or not at all, so its first
// edge tells whether this is a retry of one that was.
WITH $rows[0].edges AS first
MATCH (start) WHERE elementId(start) = first[0]
WITH start, first
WHERE NOT EXISTS { (start)-[:RELATION {id: first[2], workspace: $workspace}]->() }
UNWIND $rows AS alike
WITH alike.edges AS edges, alike.relation AS relation, alike.source AS source,
  alike.predicate AS predicate, alike.model AS model, alike.prompt AS prompt, alike.primekg AS primekg
UNWIND range(0, size(edges) - 1, 3) AS place
MATCH (head) WHERE elementId(head) = edges[place]
MATCH (tail) WHERE elementId(tail) = edges[place + 1]
CREATE (head)-[:RELATION {id: edges[place + 2], workspace: $workspace, relation: relation,
  source: source, predicate: predicate, model: model, prompt: prompt, primekg: primekg}]->(tail)
