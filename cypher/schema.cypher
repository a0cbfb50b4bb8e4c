// kgbuild_id is on kgbuild's own nodes only, so these leave anyone else's alone.
CREATE CONSTRAINT kgbuild_patient IF NOT EXISTS FOR (n:Patient) REQUIRE n.kgbuild_id IS UNIQUE;
CREATE CONSTRAINT kgbuild_note IF NOT EXISTS FOR (n:Note) REQUIRE n.kgbuild_id IS UNIQUE;
CREATE CONSTRAINT kgbuild_mention IF NOT EXISTS FOR (n:Mention) REQUIRE n.kgbuild_id IS UNIQUE;
CREATE CONSTRAINT kgbuild_concept IF NOT EXISTS FOR (n:Concept) REQUIRE n.kgbuild_id IS UNIQUE;
CREATE INDEX kgbuild_note_workspace IF NOT EXISTS FOR (n:Note) ON (n.workspace);
CREATE INDEX kgbuild_patient_id IF NOT EXISTS FOR (n:Patient) ON (n.patient_id);
CREATE INDEX kgbuild_concept_name IF NOT EXISTS FOR (n:Concept) ON (n.name);
CREATE INDEX kgbuild_concept_cui IF NOT EXISTS FOR (n:Concept) ON (n.cui);
