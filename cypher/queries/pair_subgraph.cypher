// What a pair's subgraph is chosen from: the two mentions' concepts, the knowledge around those
// that their note uses, and their other draft links and dates.
// :param {patient: 'patient-1', note: 'sample-1', source: 'm5', target: 'm6'}
MATCH (:Patient {patient_id: $patient})-[:HAS_NOTE]->(note {note_id: $note})-[:HAS_MENTION]->(mention)
WHERE mention.id IN [$source, $target]
CALL (note, mention) {
  MATCH path = (mention)-[:NAMES]->(:Concept)
  RETURN path
  UNION
  MATCH path = (mention)-[:NAMES]->(:Concept)-[fact {workspace: note.workspace}]-(:Concept)
  WHERE fact.id IN note.facts
  RETURN path
  UNION
  MATCH path = (mention)-[link:DRAFT|DATED]-(other)
  WHERE link:DATED OR NOT other.id IN [$source, $target]
  RETURN path
}
RETURN path
