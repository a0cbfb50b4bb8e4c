// Gathered, since the driver spends far longer on a row than on an id.
MATCH (head:Concept)
CALL (head) {
  MATCH (head)-[fact {workspace: $workspace}]->(:Concept)
  RETURN fact.source AS source, collect(fact.id) AS ids
}
RETURN ids, head.kgbuild_id AS head, source
