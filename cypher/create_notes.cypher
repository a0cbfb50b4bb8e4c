// Follows clear_notes in one transaction, which makes the two safe to repeat. A link names its ends
// by their places in the note, which spares two index lookups for each.
UNWIND $rows AS row
MERGE (patient:Patient {kgbuild_id: row.patient.kgbuild_id})
SET patient += row.patient
MERGE (note:Note {kgbuild_id: row.note.kgbuild_id})
SET note += row.note
CREATE (patient)-[:HAS_NOTE {source: 'patient'}]->(note)
WITH note, row
CALL (note, row) {
  UNWIND row.mentions AS each
  MERGE (mention:Mention {kgbuild_id: each.fields.kgbuild_id})
  SET mention += each.fields
  FOREACH (_ IN CASE each.fields.kind WHEN 'time' THEN [1] END | SET mention:Time)
  FOREACH (_ IN CASE each.fields.kind WHEN 'event' THEN [1] END | SET mention:Event)
  CREATE (note)-[:HAS_MENTION {source: 'patient'}]->(mention)
  WITH mention ORDER BY mention.position
  RETURN collect(mention) AS mentions
}
CALL (row, mentions) {
  UNWIND range(0, size(mentions) - 1) AS place
  WITH mentions[place] AS mention, row.mentions[place].anchors AS anchors
  UNWIND range(0, size(anchors) - 1) AS rank
  MATCH (concept:Concept {kgbuild_id: anchors[rank]})
  CREATE (mention)-[:NAMES {source: 'patient', rank: rank}]->(concept)
}
UNWIND row.links AS link
WITH mentions[link[0]] AS head, mentions[link[1]] AS tail, link[2] AS type, link[3] AS fields
FOREACH (_ IN CASE type WHEN 'DRAFT' THEN [1] END | CREATE (head)-[e:DRAFT]->(tail) SET e = fields)
FOREACH (_ IN CASE type WHEN 'DATED' THEN [1] END | CREATE (head)-[e:DATED]->(tail) SET e = fields)
FOREACH (_ IN CASE type WHEN 'BEFORE' THEN [1] END | CREATE (head)-[e:BEFORE]->(tail) SET e = fields)
FOREACH (_ IN CASE type WHEN 'OVERLAP' THEN [1] END | CREATE (head)-[e:OVERLAP]->(tail) SET e = fields)
FOREACH (_ IN CASE type WHEN 'AFTER' THEN [1] END | CREATE (head)-[e:AFTER]->(tail) SET e = fields)
FOREACH (_ IN CASE type WHEN 'RELATED' THEN [1] END | CREATE (head)-[e:RELATED]->(tail) SET e = fields)
