// The size shows whether anyone has deleted part of a note.
MATCH (note:Note {workspace: $workspace})
WHERE note.kgbuild_id IS NOT NULL
RETURN note.kgbuild_id AS id, note.format_version AS version, note.digest AS digest,
  note.patient_id AS patient_id,
  COUNT { (:Patient)-[:HAS_NOTE {source: 'patient'}]->(note) }
  + COUNT { (note)-[:HAS_MENTION {source: 'patient'}]->() }
  + COUNT { (note)-[:HAS_MENTION]->()-[{source: 'patient'}]->() } AS size
