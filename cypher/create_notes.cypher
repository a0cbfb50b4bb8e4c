// Follows delete_notes in one transaction, which makes the two safe to repeat.
UNWIND $rows AS row
MERGE (patient:Patient {kgbuild_id: row.patient.kgbuild_id})
SET patient += row.patient
CREATE (patient)-[:HAS_NOTE {source: 'patient'}]->(note:Note)
SET note = row.note
WITH note, row
UNWIND row.mentions AS each
CREATE (note)-[:HAS_MENTION {source: 'patient'}]->(mention:Mention)
SET mention = each.fields
WITH mention, each
UNWIND range(0, size(each.anchors) - 1) AS rank
MATCH (concept:Concept {kgbuild_id: each.anchors[rank]})
CREATE (mention)-[:NAMES {source: 'patient', rank: rank}]->(concept)
