// A patient's events, earliest first.
// :param {patient: 'patient-1'}
MATCH (:Patient {patient_id: $patient})-[:HAS_NOTE]->(note)-[:HAS_MENTION]->(event:Event)
RETURN event.workspace AS workspace, event.moment AS moment, event.text AS event, event.earliest AS earliest,
  event.latest AS latest, event.negated AS negated, event.hypothetical AS hypothetical,
  event.family AS family, note.note_id AS note
ORDER BY workspace, moment
