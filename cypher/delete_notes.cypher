// Follows clear_notes.
UNWIND $rows AS row
MATCH (note:Note {kgbuild_id: row.id})
SET note += {kgbuild_id: null, name: null, note_id: null, patient_id: null, workspace: null,
  date: null, digest: null, format_version: null, facts: null}
REMOVE note:Note
WITH note WHERE isEmpty(keys(note)) AND NOT (note)--()
DELETE note
