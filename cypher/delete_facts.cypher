UNWIND $rows AS row
MATCH (:Concept {kgbuild_id: row.head})-[fact {id: row.id, workspace: $workspace}]->()
DELETE fact
