// The knowledge edges that this workspace's notes still use.
MATCH (note:Note {workspace: $workspace})
UNWIND note.facts AS id
RETURN DISTINCT id
