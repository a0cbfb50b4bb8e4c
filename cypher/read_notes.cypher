// All that a note's subgraphs are cut from. `facts` lists the knowledge edges chosen for the note.
UNWIND $rows AS id
MATCH (note:Note {kgbuild_id: id})
RETURN id, note.digest AS digest, note.facts AS facts,
  COLLECT {
    MATCH (note)-[:HAS_MENTION]->(mention:Mention)
    RETURN mention {
      .id, .start, .end, .kind, .type, .parts,
      anchors: COLLECT {
        MATCH (mention)-[names:NAMES]->(concept:Concept)
        RETURN concept.kgbuild_id ORDER BY names.rank
      }
    } AS fields ORDER BY mention.position
  } AS mentions,
  COLLECT {
    MATCH (note)-[:HAS_MENTION]->(head)-[link:DRAFT|DATED|BEFORE|OVERLAP|AFTER|RELATED {source: 'patient'}]->(tail)
    RETURN [link.stage, head.id, tail.id, link.relation, link.probability] ORDER BY link.position
  } AS links
