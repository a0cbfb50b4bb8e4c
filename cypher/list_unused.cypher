// This workspace's concepts that none of its mentions or knowledge edges touches.
MATCH (concept:Concept)
WHERE concept[$view] IS NOT NULL
  AND NOT EXISTS { (concept)<-[:NAMES]-(:Mention {workspace: $workspace}) }
  AND NOT EXISTS { (concept)-[{workspace: $workspace}]-() }
RETURN concept.kgbuild_id AS id
