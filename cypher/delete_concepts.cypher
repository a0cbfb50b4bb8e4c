// Takes this workspace's view off each concept, and removes those that no other workspace uses.
UNWIND $rows AS id
MATCH (concept:Concept {kgbuild_id: id})
SET concept += $no_view
WITH concept WHERE none(key IN keys(concept) WHERE key STARTS WITH 'view_')
// Someone else's edge to a public concept keeps its meaning. A note's own words never stay.
  AND (id STARTS WITH 'term:' OR NOT (concept)--())
SET concept += {kgbuild_id: null, name: null, type: null, cui: null, node_index: null}
REMOVE concept:Concept:Disorder:Drug:Procedure:Anatomy:Protein:Term:Other
WITH concept WHERE isEmpty(keys(concept)) AND NOT (concept)--()
DELETE concept
