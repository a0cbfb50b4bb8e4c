// A concept's neighbours, by source. Give its name or its CUI.
// :param {concept: 'amoxicillin'}
MATCH (concept:Concept)
WHERE concept.name = $concept OR concept.cui = $concept
MATCH (concept)-[:SAME_AS]->{0,1}()-[fact:!SAME_AS]-(other:Concept)
RETURN fact.source AS source, type(fact) AS relation, collect(DISTINCT other.name) AS neighbours
ORDER BY source, relation
