// What came just before a concept, across patients: one step back from its moment, in a note.
// :param {concept: 'Skin rash'}
MATCH (concept:Concept)
WHERE concept.name = $concept OR concept.cui = $concept
MATCH (concept)<-[:NAMES]-(event:Event {negated: false, hypothetical: false, family: false})
MATCH (event)-[:OVERLAP]-*(together)
MATCH (together)-[step:BEFORE|AFTER {stage: 'timeline'}]-(previous)
WHERE (step:BEFORE) = (endNode(step) = together)
MATCH (previous)-[:OVERLAP]-*(earlier:Event {negated: false, hypothetical: false, family: false})
MATCH (earlier)-[:NAMES {rank: 0}]->(named:Concept)
RETURN named.name AS earlier, count(DISTINCT [event.workspace, event.patient_id]) AS patients
ORDER BY patients DESC, earlier
