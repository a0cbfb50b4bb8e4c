MATCH (head:Concept)-[fact {workspace: $workspace}]->(tail:Concept)
RETURN fact.id AS id, head.kgbuild_id AS head, fact.relation AS relation, tail.kgbuild_id AS tail,
  fact.source AS source, fact.predicate AS predicate, fact.model AS model, fact.prompt AS prompt,
  fact.primekg AS primekg
