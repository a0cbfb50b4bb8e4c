// A patient's timeline as a graph, to look at.
// :param {patient: 'patient-1'}
MATCH (:Patient {patient_id: $patient})-[:HAS_NOTE]->()-[:HAS_MENTION]->(mention)
MATCH path = (mention)-[:BEFORE|OVERLAP|AFTER|RELATED|SAME_CONCEPT]->()
RETURN path
