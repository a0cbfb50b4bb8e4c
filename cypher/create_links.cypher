// RELATION is replaced by BEFORE, OVERLAP or AFTER for the timeline, or by DRAFT.
UNWIND $rows AS row
MATCH (head:Mention {kgbuild_id: row.head}), (tail:Mention {kgbuild_id: row.tail})
CREATE (head)-[link:RELATION]->(tail)
SET link = row.fields
