MATCH (concept:Concept)
WHERE concept[$view] IS NOT NULL
RETURN concept.kgbuild_id AS id, concept[$view][0] AS name, concept[$view][1] AS type,
  concept.node_index AS node_index, elementId(concept) AS element
