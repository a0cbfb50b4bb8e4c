// Takes away kgbuild's own edges, and the mentions that are not in `keep`. A mention that someone
// else has attached anything to stays as a bare node, with only what they wrote.
UNWIND $rows AS row
MATCH (note:Note {kgbuild_id: row.id})
CALL (note) {
  MATCH (:Patient)-[edge:HAS_NOTE {source: 'patient'}]->(note)
  DELETE edge
}
WITH note, row
MATCH (note)-[:HAS_MENTION {source: 'patient'}]->(mention:Mention)
WITH collect([mention, mention.kgbuild_id IN row.keep]) AS mentions
CALL (mentions) {
  UNWIND mentions AS each
  WITH each[0] AS mention
  MATCH (mention)-[edge:HAS_MENTION|NAMES|DRAFT|DATED|BEFORE|OVERLAP|AFTER|RELATED|SAME_CONCEPT
    {source: 'patient'}]-()
  WITH DISTINCT edge
  DELETE edge
}
UNWIND mentions AS each
WITH each[0] AS mention, each[1] AS kept
REMOVE mention:Event:Time
WITH mention WHERE NOT kept
SET mention += $blank_mention
REMOVE mention:Mention
WITH mention WHERE isEmpty(keys(mention)) AND NOT (mention)--()
DELETE mention
