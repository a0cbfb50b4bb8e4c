// Those that no note belongs to any more.
MATCH (patient:Patient {workspace: $workspace})
WHERE patient.kgbuild_id IS NOT NULL AND NOT (patient)-[:HAS_NOTE {source: 'patient'}]->()
SET patient += {kgbuild_id: null, name: null, patient_id: null, workspace: null}
REMOVE patient:Patient
WITH patient WHERE isEmpty(keys(patient)) AND NOT (patient)--()
DELETE patient
