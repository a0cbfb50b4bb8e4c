// Between two notes of one patient. RELATION is replaced by BEFORE or SAME_CONCEPT.
UNWIND $rows AS row
MATCH (head:Mention {kgbuild_id: row.head}), (tail:Mention {kgbuild_id: row.tail})
CREATE (head)-[:RELATION {source: 'patient', stage: 'join', relation: row.relation}]->(tail)
