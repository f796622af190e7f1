-- +goose Up

-- Each is null while the value is in sealed_order.
ALTER TABLE instances
    ADD COLUMN script_payload         text COLLATE "C" REFERENCES payloads,
    ADD COLUMN user_data_payload      text COLLATE "C" REFERENCES payloads,
    ADD COLUMN network_config_payload text COLLATE "C" REFERENCES payloads,
    ADD COLUMN labels_payload         text COLLATE "C" REFERENCES payloads;

CREATE INDEX instances_by_script_payload ON instances (script_payload) WHERE script_payload IS NOT NULL;
CREATE INDEX instances_by_user_data_payload ON instances (user_data_payload) WHERE user_data_payload IS NOT NULL;
CREATE INDEX instances_by_network_config_payload ON instances (network_config_payload)
    WHERE network_config_payload IS NOT NULL;
CREATE INDEX instances_by_labels_payload ON instances (labels_payload) WHERE labels_payload IS NOT NULL;
