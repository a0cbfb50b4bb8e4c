// Takes this workspace's view off each concept, and deletes those that nobody else uses.
UNWIND $rows AS id
MATCH (concept:Concept {kgbuild_id: id})
SET concept += $no_view
WITH concept
WHERE none(key IN keys(concept) WHERE key STARTS WITH 'view_') AND NOT (concept)--()
DELETE concept
