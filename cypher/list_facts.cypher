MATCH (head:Concept)-[fact {workspace: $workspace}]->(:Concept)
RETURN fact.id AS id, head.kgbuild_id AS head, fact.source AS source
