-- +goose Up

-- What the answer showed of an instance. Each is null while the value is in sealed_result.
ALTER TABLE receipts
    ADD COLUMN script_payload text COLLATE "C" REFERENCES payloads,
    ADD COLUMN labels_payload text COLLATE "C" REFERENCES payloads;

CREATE INDEX receipts_by_script_payload ON receipts (script_payload) WHERE script_payload IS NOT NULL;
CREATE INDEX receipts_by_labels_payload ON receipts (labels_payload) WHERE labels_payload IS NOT NULL;
