// Those that no note belongs to any more.
MATCH (patient:Patient {workspace: $workspace})
WHERE patient.kgbuild_id IS NOT NULL AND NOT (patient)--()
DELETE patient
