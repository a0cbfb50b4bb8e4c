UNWIND $rows AS id
MATCH (note:Note {kgbuild_id: id})
OPTIONAL MATCH (note)-[:HAS_MENTION]->(mention:Mention)
DETACH DELETE mention, note
